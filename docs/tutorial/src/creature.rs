//! Step 2: an imported garden, on the host that came with it.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use hemiola_foliage::glam::Mat4;
use hemiola_foliage::{DebrisQueue, Garden, GardenError, Host, HostId, KindId, Share, Sight, Time};

pub struct Creature {
    pub host: Arc<Host>,
    pub garden: Garden,
    pub joints: Vec<Mat4>,
    pub debris: DebrisQueue,
}

impl Creature {
    pub fn load(level: &Path) -> Result<Self, Box<dyn Error>> {
        let imported = hemiola_import::load(level, &hemiola_import::Options::default())?;
        imported.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        let host = imported.preset.host().ok_or("the level has no node named `host`")?.clone();
        let joints = vec![Mat4::IDENTITY; host.skeleton().joints().len()];
        Ok(Self { host, garden: Garden::new(imported.preset.into()), joints, debris: DebrisQueue::default() })
    }

    /// Plays the host's first clip, and lets this frame's share of the harvested plants fall.
    pub fn animate(&mut self, seconds: f32) {
        if let Some(clip) = self.host.clips().first() {
            self.host.skeleton().pose(clip, seconds, &mut self.joints);
        }
        self.debris.spawn(std::slice::from_mut(&mut self.garden), |_, _| Sight::default());
    }

    /// Takes half of the first kind, and returns how many plants that was.
    pub fn harvest(&mut self, now: Time) -> Result<u32, GardenError> {
        let mut removed = Vec::new();
        let taken = self.garden.harvest(KindId(0), Share::Percent(50), now, &mut removed)?;
        self.debris.push(std::slice::from_mut(&mut self.garden), HostId(0), &mut removed);
        Ok(taken)
    }
}
