//! Whose pack is whose. A player is known by a secret that only their client has, together with the name that they give.
//!
//! The client proves that it has the secret by signing a challenge. So the server, its save and the network see only
//! the public half, which opens nothing.

use std::collections::BTreeMap;

use ed25519_compact::{KeyPair, PublicKey, Seed, Signature};
use serde::{Deserialize, Serialize};

use super::Key;
use crate::Pack;

/// The most players whose packs are kept.
const MAX_ACCOUNTS: usize = 4096;

/// Random bytes that a server makes for one connection.
pub(super) type Challenge = [u8; 32];

/// A client's answer to a [`Challenge`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Proof {
    public: [u8; 32],
    signature: [[u8; 32]; 2],
}

/// The server's key is signed too, so that a server with another key cannot pass a challenge on.
fn signed(challenge: &Challenge, server: &Key) -> Vec<u8> {
    [b"Groveback player".as_slice(), challenge, &server.0].concat()
}

impl Proof {
    /// `None` for a secret of zeros, which is none.
    pub fn new(secret: &Key, challenge: &Challenge, server: &Key) -> Option<Self> {
        let pair = (*secret != Key::NONE).then(|| KeyPair::from_seed(Seed::new(secret.0)))?;
        let signature = pair.sk.sign(signed(challenge, server), None);
        Some(Self { public: *pair.pk, signature: bytemuck::cast(*signature) })
    }

    /// The public half of the secret, if the proof holds.
    pub fn check(&self, challenge: &Challenge, server: &Key) -> Option<[u8; 32]> {
        let signature = Signature::new(bytemuck::cast(self.signature));
        PublicKey::new(self.public).verify(signed(challenge, server), &signature).ok().map(|()| self.public)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Account {
    /// It may be empty. Any other belongs to one account.
    name: String,
    /// The public half of its secret, or `None` for a name from an older save that nobody has claimed.
    owner: Option<[u8; 32]>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Roster(BTreeMap<Account, Pack>);

impl Roster {
    pub(crate) fn unclaimed(packs: BTreeMap<String, Pack>) -> Self {
        Self(packs.into_iter().map(|(name, pack)| (Account { name, owner: None }, pack)).collect())
    }

    /// Finds or makes a player's account, and gives its pack. One without a secret gets none. The error is the reason
    /// to turn the player away.
    pub(super) fn admit(&mut self, name: &str, owner: Option<[u8; 32]>) -> Result<Option<(Account, Pack)>, String> {
        let holder = self.0.keys().find(|account| !name.is_empty() && account.name == name);
        if holder.is_some_and(|holder| owner.is_none() || holder.owner.is_some_and(|it| Some(it) != owner)) {
            return Err(format!(
                "the name {name} is taken. If it is yours, join with the secret that you had then, and without --no-save"
            ));
        }
        if owner.is_none() {
            return Ok(None);
        }
        let account = Account { name: name.into(), owner };
        let pack = self.0.remove(&account).or_else(|| self.0.remove(&Account { name: name.into(), owner: None }));
        if pack.is_none() && self.0.len() >= MAX_ACCOUNTS {
            let spare = self.0.iter().find(|(_, pack)| pack.is_empty()).map(|(account, _)| account.clone());
            let full = || format!("the server keeps the packs of at most {MAX_ACCOUNTS} players; join with --no-save");
            self.0.remove(&spare.ok_or_else(full)?);
        }
        let pack = pack.unwrap_or_default();
        self.0.insert(account.clone(), pack);
        Ok(Some((account, pack)))
    }

    /// Writes a player's pack through, if the player has an account.
    pub(super) fn keep(&mut self, account: Option<&Account>, pack: Pack) {
        self.0.extend(account.map(|account| (account.clone(), pack)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_holds_only_for_its_own_challenge_server_and_secret() {
        let [secret, other, server] = [(); 3].map(|()| Key::generate());
        let [proof, theirs] = [&secret, &other].map(|secret| Proof::new(secret, &[1; 32], &server).unwrap());
        assert_eq!(proof.check(&[1; 32], &server), Some(proof.public));
        assert_eq!((proof.check(&[2; 32], &server), proof.check(&[1; 32], &other)), (None, None));
        assert_eq!(Proof { public: theirs.public, ..proof }.check(&[1; 32], &server), None);
    }

    #[test]
    fn a_full_roster_gives_up_only_empty_packs() {
        let mut roster = Roster::unclaimed((1..MAX_ACCOUNTS).map(|n| (n.to_string(), Pack([1; 3]))).collect());
        roster.admit("idle", Some([1; 32])).unwrap();
        let (account, _) = roster.admit("busy", Some([2; 32])).unwrap().unwrap();
        roster.keep(Some(&account), Pack([2; 3]));
        assert!(roster.admit("late", Some([3; 32])).unwrap_err().contains("at most 4096"));
        assert_eq!(roster.admit("7", Some([3; 32])).unwrap().unwrap().1, Pack([1; 3]));
    }
}
