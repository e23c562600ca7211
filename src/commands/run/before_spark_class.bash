# shellcheck shell=bash
# `sparkdirs run` has every bash of its job read this first, through BASH_ENV. It acts only in Spark's launcher.
# The lines above it set sparkdirs_lent, sparkdirs_tmpdir_option and the caller's own values.
# shellcheck disable=SC2154

if [[ $0 == */spark-class || $0 == spark-class ]]; then
  sparkdirs_mode=${DEPLOY_MODE-}
  sparkdirs_file=${SPARK_CONF_DIR:-${SPARK_HOME-}/conf}/spark-defaults.conf
  sparkdirs_previous=
  for sparkdirs_word in "$@"; do
    case $sparkdirs_previous=$sparkdirs_word in
    --deploy-mode=* | *=--deploy-mode=* | *=spark.submit.deployMode=*) sparkdirs_mode=${sparkdirs_word##*=} ;;
    --properties-file=* | *=--properties-file=*) sparkdirs_file=${sparkdirs_word#--properties-file=} ;;
    *=yarn-cluster) sparkdirs_mode=cluster ;;
    esac
    sparkdirs_previous=$sparkdirs_word
  done
  if [[ -z $sparkdirs_mode ]] && grep -qsE '^\s*spark\.submit\.deployMode[ \t=:]+cluster' "$sparkdirs_file"; then
    sparkdirs_mode=cluster
  fi
  # The job has chosen a temporary folder of its own since it started, and our option would outrank that.
  if [[ $sparkdirs_mode == cluster || ${JAVA_TOOL_OPTIONS-}${JDK_JAVA_OPTIONS-} == *java.io.tmpdir* ]]; then
    SPARK_SUBMIT_OPTS=${SPARK_SUBMIT_OPTS-}
    SPARK_SUBMIT_OPTS=${SPARK_SUBMIT_OPTS/"$sparkdirs_tmpdir_option"/}
  fi
  # Cluster mode sends these variables to the node that starts the driver, which has disks of its own.
  if [[ $sparkdirs_mode == cluster ]]; then
    if [[ ${SPARK_LOCAL_DIRS-} == "$sparkdirs_lent" ]]; then
      SPARK_LOCAL_DIRS=$sparkdirs_callers_dirs
      [[ -n $SPARK_LOCAL_DIRS ]] || unset SPARK_LOCAL_DIRS
    fi
    BASH_ENV=$sparkdirs_callers_file
    [[ -n $BASH_ENV ]] || unset BASH_ENV
  fi
fi
if [[ -r $sparkdirs_callers_file ]]; then
  # shellcheck disable=SC1090
  . "$sparkdirs_callers_file"
fi
unset "${!sparkdirs_@}"
