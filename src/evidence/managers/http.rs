//! HTTP to the addresses that the operator gave, and to no other.

use super::json::{TOO_LONG, is_too_long};
use crate::fs::cause;
use crate::model::ManagerAddress;
use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use serde::de::DeserializeOwned;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{fmt, io};
use ureq::http::{HeaderValue, Response, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig};

const MOST_REDIRECTS: usize = 3;
const IDLE_CONNECTIONS: usize = 16;

/// What one request may cost.
#[derive(Clone, Copy)]
pub struct RequestLimits {
    pub time: Duration,
    pub bytes: u64,
}

/// A manager's web address, without a slash at the end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManagerUrl {
    secure: bool,
    host: String,
    port: u16,
    prefix: String,
    /// The query that is sent with every request, as `user.name=yarn` must be. It is never shown, since it
    /// may hold a token.
    query: Option<String>,
}

impl FromStr for ManagerUrl {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        // No message here repeats the text, which may hold a password.
        ensure!(
            !text.split('?').next().unwrap_or(text).contains('@'),
            "an address must not hold a password: use --credentials-file"
        );
        let text = text.trim();
        let uri: Uri = if text.contains("://") {
            text.parse()
        } else {
            format!("http://{text}").parse()
        }
        .context("not a web address")?;
        let secure = match uri.scheme_str().map(str::to_ascii_lowercase).as_deref() {
            Some("http") => false,
            Some("https") => true,
            _ => bail!("give the address of its web interface, such as http://master:8080"),
        };
        let host = uri
            .host()
            .filter(|host| !host.is_empty())
            .context("the address has no host")?
            .to_ascii_lowercase();
        let has_port = uri
            .authority()
            .is_some_and(|authority| authority.as_str().len() > host.len());
        let port = if has_port {
            uri.port_u16()
                .context("the port is not a number up to 65535")?
        } else if secure {
            443
        } else {
            80
        };
        Ok(Self {
            secure,
            host,
            port,
            prefix: uri.path().trim_end_matches('/').into(),
            query: uri
                .query()
                .filter(|query| !query.is_empty())
                .map(Into::into),
        })
    }
}

impl fmt::Display for ManagerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin(), self.prefix)
    }
}

impl ManagerUrl {
    fn origin(&self) -> String {
        format!(
            "http{}://{}:{}",
            if self.secure { "s" } else { "" },
            self.host,
            self.port
        )
    }

    /// The URL for `path`, which already has the prefix. The address's query is added unless `path` has one.
    fn url(&self, path: &str) -> String {
        match self.query.as_ref().filter(|_| !path.contains('?')) {
            Some(query) => format!("{}{path}?{query}", self.origin()),
            None => format!("{}{path}", self.origin()),
        }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn manager_address(&self) -> ManagerAddress {
        ManagerAddress {
            url: self.to_string(),
            host: self.host.trim_matches(['[', ']']).into(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct HttpClient {
    authorities: Option<RootCerts>,
    /// The `Authorization` header. It is marked sensitive, so that even `Debug` hides it.
    authorization: Option<HeaderValue>,
    /// Why no request may be made.
    disabled: Option<String>,
    /// The pool of connections. Every clone shares it, so that thousands of requests use a few connections.
    agent: Arc<OnceLock<ureq::Agent>>,
}

/// A request that changes something, with its body.
pub enum Change<'a> {
    PostForm(&'a str),
    PutJson(&'a str),
}

pub struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
    /// Who answered, after any redirect.
    pub from: ManagerUrl,
}

impl HttpClient {
    /// Trusts these PEM certificates, and no others.
    pub fn trust(&mut self, pem: &str) -> Result<()> {
        let mut certificates = Vec::new();
        for item in ureq::tls::parse_pem(pem.as_bytes()) {
            if let PemItem::Certificate(certificate) = item? {
                certificates.push(certificate);
            }
        }
        ensure!(!certificates.is_empty(), "it holds no PEM certificate");
        self.authorities = Some(RootCerts::new_with_certs(&certificates));
        Ok(())
    }

    /// Sends `credentials` with every request. They are `user:password`, or a token with or without `Bearer`
    /// before it.
    pub fn authenticate(&mut self, credentials: &str) -> Result<()> {
        let line = credentials.trim();
        ensure!(
            !line.is_empty() && !line.contains('\n'),
            "it must hold one line: `user:password` or `Bearer TOKEN`"
        );
        let value = match line.split_once(char::is_whitespace) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                format!("Bearer {}", token.trim())
            }
            _ if line.contains(':') => format!(
                "Basic {}",
                base64::engine::general_purpose::STANDARD.encode(line)
            ),
            _ => format!("Bearer {line}"),
        };
        let mut value = HeaderValue::from_str(&value)
            .map_err(|_| anyhow!("it holds characters that a token cannot have"))?;
        value.set_sensitive(true);
        self.authorization = Some(value);
        Ok(())
    }

    /// Makes every request fail with this message.
    pub fn disable(&mut self, why: String) {
        self.disabled = Some(why);
    }

    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone"
    )]
    fn new_agent(&self) -> ureq::Agent {
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .root_certs(self.authorities.clone().unwrap_or(RootCerts::WebPki));
        ureq::Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .max_idle_connections(IDLE_CONNECTIONS)
            .max_idle_connections_per_host(IDLE_CONNECTIONS)
            .user_agent("sparkdirs")
            .accept("application/json")
            .build()
            .new_agent()
    }

    fn request(&self, url: &str, timeout: Duration) -> Result<Response<ureq::Body>> {
        let call = || {
            let mut request = self.agent.get_or_init(|| self.new_agent()).get(url);
            if let Some(value) = &self.authorization {
                request = request.header("Authorization", value);
            }
            request
                .config()
                .timeout_global(Some(timeout))
                .build()
                .call()
        };
        let was_closed = |error: &io::Error| {
            use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
            matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof)
        };
        match call() {
            // A server may close an idle connection just as it is used again.
            Err(ureq::Error::Io(error)) if was_closed(&error) => call(),
            result => result,
        }
        .map_err(explained)
    }

    /// Sends `change` once, follows no redirect, and returns the status.
    pub fn send(
        &self,
        address: &ManagerUrl,
        path: &str,
        change: Change,
        time_limit: Duration,
    ) -> Result<u16> {
        if let Some(why) = &self.disabled {
            bail!("{why}");
        }
        let (agent, url) = (
            self.agent.get_or_init(|| self.new_agent()),
            address.url(&format!("{}{path}", address.prefix)),
        );
        let (mut request, body) = match change {
            Change::PostForm(body) => (
                agent
                    .post(url)
                    .content_type("application/x-www-form-urlencoded"),
                body,
            ),
            Change::PutJson(body) => (agent.put(url).content_type("application/json"), body),
        };
        if let Some(value) = &self.authorization {
            request = request.header("Authorization", value);
        }
        let response = request
            .config()
            .timeout_global(Some(time_limit))
            .build()
            .send(body);
        Ok(response.map_err(explained)?.status().as_u16())
    }

    pub fn get(
        &self,
        address: &ManagerUrl,
        path: &str,
        among: &[ManagerUrl],
        limits: RequestLimits,
    ) -> Result<Reply> {
        if let Some(why) = &self.disabled {
            bail!("{why}");
        }
        let (mut from, mut url) = (address, address.url(&format!("{}{path}", address.prefix)));
        for _ in 0..=MOST_REDIRECTS {
            let mut response = self.request(&url, limits.time)?;
            if !response.status().is_redirection() {
                let body = response
                    .body_mut()
                    .with_config()
                    .limit(limits.bytes)
                    .read_to_vec()
                    .map_err(explained)?;
                return Ok(Reply {
                    status: response.status().as_u16(),
                    body,
                    from: from.clone(),
                });
            }
            let location = response
                .headers()
                .get("Location")
                .and_then(|value| value.to_str().ok())
                .context("it is a standby, and knows of no active one")?;
            let location = match location.as_bytes() {
                [b'/', b'/', ..] => {
                    format!("http{}:{location}", if from.secure { "s" } else { "" })
                }
                [b'/', ..] => format!("{}{location}", from.origin()),
                _ => location.into(),
            };
            let target: ManagerUrl = location.parse().context("it redirects")?;
            from = among
                .iter()
                .find(|given| given.origin() == target.origin())
                .with_context(|| {
                    format!("it redirects to {}, which was not given", target.origin())
                })?;
            let rest = location.parse::<Uri>()?.into_parts().path_and_query;
            url = from.url(rest.as_ref().map_or("/", |rest| rest.as_str()));
        }
        bail!("it redirects in a circle")
    }
}

fn explained(error: ureq::Error) -> anyhow::Error {
    match error {
        ureq::Error::Io(error) => anyhow!(cause(error)),
        ureq::Error::Timeout(_) => anyhow!("timed out"),
        ureq::Error::BodyExceedsLimit(bytes) => {
            anyhow!("its reply is larger than the limit of {} MiB", bytes >> 20)
        }
        other => other.into(),
    }
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        match self.status {
            200 => match serde_json::from_slice(&self.body) {
                Ok(value) => Ok(value),
                Err(error) if is_too_long(&error) => bail!(TOO_LONG),
                Err(_) => bail!(
                    "its reply is not the expected JSON: it is a standby, or not that kind of manager"
                ),
            },
            status @ (401 | 403) => {
                bail!(
                    "HTTP {status}: give --credentials-file, ?user.name= in the address, or --active-apps-command for Kerberos"
                )
            }
            status => bail!("HTTP {status}"),
        }
    }
}
