//! The command line.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use groveback_flags::{Content, explain};
use groveback_sim::DEFAULT_PORT;

/// Groveback's dedicated server. Players join it with `groveback --connect ADDR`.
#[derive(Debug, Parser)]
#[command(version)]
pub struct Options {
    /// The UDP address to listen on. Port 0 picks a free one
    #[arg(long, value_name = "ADDR", value_parser = address, default_value_t = (Ipv4Addr::LOCALHOST, DEFAULT_PORT).into())]
    pub listen: SocketAddr,
    #[command(flatten)]
    pub content: Content,
    /// Keep the world and the players' packs in this file, and go on from it if it exists [default: a file for the scene,
    /// scale and seed, in your data folder]
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Start afresh, and keep nothing
    #[arg(long, conflicts_with = "save")]
    pub no_save: bool,
    /// Admit only players who have a copy of this key file. It is made if it does not exist
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// Listen beyond loopback with no key, admitting anyone who can reach the port
    #[arg(long, conflicts_with = "key")]
    pub open: bool,
    /// Stop after this long. Without it, the server runs until Ctrl-C
    #[arg(long, value_name = "N", value_parser = seconds, allow_negative_numbers = true)]
    pub seconds: Option<Duration>,
    /// Write the run's figures, and the last minute's foliage hashes, when it stops
    #[arg(long, value_name = "F.json")]
    pub report: Option<PathBuf>,
    /// Replace a file even if this program did not write it
    #[arg(long)]
    pub force: bool,
}

impl Options {
    /// The error is one line on what is wrong with the usage. For `--help` and `--version` this exits.
    pub fn from_command_line() -> Result<Self, String> {
        let options = Self::try_parse().map_err(explain)?;
        options.check().map(|()| options)
    }

    fn check(&self) -> Result<(), String> {
        self.content.config().check().map_err(|error| error.to_string())?;
        if !self.listen.ip().to_canonical().is_loopback() && self.key.is_none() && !self.open {
            let choices = "add --key FILE to admit only those who have the key, or --open to admit anyone";
            return Err(format!("{} is open to the network: {choices}", self.listen));
        }
        let files = [&self.save, &self.report, &self.key, &self.content.preset];
        let paths: Vec<_> =
            files.into_iter().flatten().filter_map(|path| hemiola_files::destination(path).ok()).collect();
        match paths.iter().enumerate().find(|(index, path)| paths[..*index].contains(path)) {
            Some((_, path)) => Err(format!("{} is given to two options; each needs a file of its own", path.display())),
            None => Ok(()),
        }
    }
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let with_port = text.parse::<std::net::IpAddr>().ok().map(|ip| (ip, DEFAULT_PORT).into());
    let found = with_port.or_else(|| text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| format!("expected an address and a port, such as 127.0.0.1:{DEFAULT_PORT}"))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds, 0 or more")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This only parses: no socket is opened.
    #[test]
    fn listening_beyond_loopback_takes_a_key_or_an_explicit_option() {
        let parse = |line: &str| Options::parse_from(["server"].into_iter().chain(line.split_whitespace()));
        assert!(parse("").listen.ip().is_loopback() && parse("").check().is_ok());
        for listen in ["--listen 0.0.0.0", "--listen [::]:7350"] {
            assert!(parse(listen).check().unwrap_err().contains("--key FILE"));
            assert!(parse(&format!("{listen} --open")).check().is_ok());
            assert!(parse(&format!("{listen} --key key.txt")).check().is_ok());
        }
    }
}
