//! Asks a Hugging Face hub for files. Nothing else in Lorekeep speaks HTTP.
//!
//! The client reads `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` itself, and Windows' own setting.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Arc;
use std::time::Duration;

use ureq::config::RedirectAuthHeaders;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Error, RequestBuilder};

use super::{Result, SemanticError};

const HUB: &str = "https://huggingface.co";
/// How long nothing may arrive, unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const STALL: Duration = Duration::from_secs(30);
/// The pauses before each new try. A try that brings new bytes starts them over.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(3)];

/// Is told how many bytes are there, and of how many if that is known.
pub type OnProgress<'a> = &'a dyn Fn(u64, Option<u64>);

pub struct Hub {
    agent: Agent,
    endpoint: String,
    token: Option<String>,
}

/// What the hub says of a file before it sends it.
#[derive(Debug, Default)]
pub struct Facts {
    pub commit: Option<String>,
    pub sha256: Option<String>,
}

enum Fault {
    Passing(String),
    Lasting(String),
}

impl Hub {
    #[expect(
        deprecated,
        reason = "public files need no post-quantum secrecy, and ring builds quickly"
    )]
    pub fn new() -> Self {
        let tls = TlsConfig::builder()
            .provider(TlsProvider::Rustls)
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|it| it.parse().ok());
        let stall =
            seconds.filter(|it| *it > 0).map_or(STALL, |it: u32| Duration::from_secs(it.into()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("lorekeep/", env!("CARGO_PKG_VERSION")))
            // Large files come from another host, which must not see the token.
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(Some(stall))
            .timeout_per_read(Some(stall))
            .timeout_per_write(Some(stall));
        let endpoint =
            variable("HF_ENDPOINT").as_deref().unwrap_or(HUB).trim_end_matches('/').into();
        Self { agent: config.build().into(), endpoint, token: variable("HF_TOKEN") }
    }

    pub fn address(&self, name: &str, revision: &str, file: &str) -> String {
        format!("{}/{name}/resolve/{revision}/{file}", self.endpoint)
    }

    fn signed(&self, request: RequestBuilder<WithoutBody>) -> RequestBuilder<WithoutBody> {
        match &self.token {
            Some(token) => request.header("Authorization", format!("Bearer {token}")),
            None => request,
        }
    }

    /// Follows no redirect, since only the hub's own response has these headers.
    /// A hub that cannot be reached is an error, or the file would be taken unchecked.
    pub fn facts(&self, address: &str) -> Result<Facts> {
        let mut pauses = PAUSES.iter();
        let answer = loop {
            let request = self.signed(self.agent.head(address)).config().max_redirects(0).build();
            match request.call().map_err(|error| self.fault(error)) {
                Ok(answer) => break answer,
                // A mirror may know no HEAD, and the download reports anything else.
                Err(Fault::Lasting(_)) => return Ok(Facts::default()),
                Err(Fault::Passing(cause)) => match pauses.next() {
                    Some(pause) => std::thread::sleep(*pause),
                    None => return Err(SemanticError::Fetch { origin: address.into(), cause }),
                },
            }
        };
        let digits = |name: &str, count: usize| {
            let text = answer.headers().get(name)?.to_str().ok()?.trim_matches('"');
            (text.len() == count && text.bytes().all(|it| it.is_ascii_hexdigit()))
                .then(|| text.to_lowercase())
        };
        Ok(Facts { commit: digits("x-repo-commit", 40), sha256: digits("x-linked-etag", 64) })
    }

    /// Adds to `file` what it lacks. False if the hub has no such file.
    pub fn download(&self, address: &str, file: &mut File, progress: OnProgress) -> Result<bool> {
        let (mut pauses, mut most) = (PAUSES.iter(), 0);
        loop {
            let (cause, may_pass) = match self.attempt(address, file, progress) {
                Ok(is_there) => return Ok(is_there),
                Err(Fault::Passing(cause)) => (cause, true),
                Err(Fault::Lasting(cause)) => (cause, false),
            };
            let length = file.metadata().map_or(0, |it| it.len());
            if length > most {
                (pauses, most) = (PAUSES.iter(), length);
            }
            let Some(pause) = pauses.next().filter(|_| may_pass) else {
                return Err(SemanticError::Fetch { origin: address.into(), cause });
            };
            tracing::debug!("trying {} again in {pause:?}: {cause}", without_password(address));
            std::thread::sleep(*pause);
        }
    }

    fn attempt(
        &self,
        address: &str,
        file: &mut File,
        progress: OnProgress,
    ) -> std::result::Result<bool, Fault> {
        let unwritten = |cause: io::Error| Fault::Lasting(format!("it cannot be stored: {cause}"));
        let mut done = file.seek(io::SeekFrom::End(0)).map_err(unwritten)?;
        let mut request = self.signed(self.agent.get(address));
        if done > 0 {
            request = request.header("Range", format!("bytes={done}-"));
        }
        let answer = match request.call() {
            Err(Error::StatusCode(404)) => return Ok(false),
            Err(Error::StatusCode(416)) => {
                file.set_len(0).map_err(unwritten)?;
                return Err(Fault::Passing("it is shorter than the part that was here".into()));
            }
            answer => answer.map_err(|error| self.fault(error))?,
        };
        // A server that knows no ranges sends the whole file.
        if answer.status() != 206 {
            file.set_len(0).and_then(|()| file.rewind()).map_err(unwritten)?;
            done = 0;
        }
        let total = answer.body().content_length().map(|rest| done + rest);
        let (mut body, mut buffer) = (answer.into_body().into_reader(), vec![0; 1 << 18]);
        loop {
            let count = match body.read(&mut buffer) {
                Ok(0) => return Ok(true),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                count => count.map_err(|error| self.fault(error.into()))?,
            };
            file.write_all(&buffer[..count]).map_err(unwritten)?;
            done += count as u64;
            progress(done, total);
        }
    }

    fn fault(&self, error: Error) -> Fault {
        match error {
            Error::StatusCode(401 | 403) if self.token.is_some() => {
                Fault::Lasting("the hub does not let HF_TOKEN read it, or has no such model".into())
            }
            Error::StatusCode(401 | 403) => {
                Fault::Lasting("there is no such model, or it needs a token in HF_TOKEN".into())
            }
            Error::Timeout(_) => Fault::Passing("the transfer stalled".into()),
            Error::StatusCode(408 | 429 | 500 | 502..) => Fault::Passing(error.to_string()),
            Error::StatusCode(_) | Error::BadUri(_) | Error::Http(_) => {
                Fault::Lasting(error.to_string())
            }
            _ => Fault::Passing(error.to_string()),
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
}

/// A mirror's address may hold a name and a password, which no message shows.
pub fn without_password(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.into() };
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_shown_without_its_password() {
        assert_eq!(without_password("http://me:p@ss@hub/a@b"), "http://hub/a@b");
        assert_eq!(without_password("/models/a@b"), "/models/a@b");
    }
}
