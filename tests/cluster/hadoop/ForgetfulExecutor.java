import org.apache.hadoop.yarn.server.nodemanager.DefaultContainerExecutor;
import org.apache.hadoop.yarn.server.nodemanager.executor.DeletionAsUserContext;

/** A NodeManager whose own deletions fail, so that a finished application leaves something to reclaim. */
public class ForgetfulExecutor extends DefaultContainerExecutor {
  @Override
  public void deleteAsUser(DeletionAsUserContext context) {}
}
