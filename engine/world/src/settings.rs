//! `world.toml`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use glam::vec2;

use crate::actor::MAX_COORDINATE;
use crate::text::{Field, Text};
use crate::{Area, Problem, Value};

/// How many cells the loading range and the margin may reach together.
const MAX_REACH: f32 = 32.0;
const CELL_SIZES: RangeInclusive<f32> = 4.0..=4096.0;
const RANGES: RangeInclusive<f32> = 1.0..=MAX_COORDINATE;
const MARGINS: RangeInclusive<f32> = 0.0..=MAX_COORDINATE;
const NAVIGATION_CELL_SIZES: RangeInclusive<f32> = 0.25..=64.0;
const AGENT_RADII: RangeInclusive<f32> = 0.0..=64.0;

/// What a world's `world.toml` says. Lengths are in metres.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorldSettings {
    /// Default: the folder's name.
    pub name: String,
    /// The side of a cell. Default: 64.
    pub cell_size: f32,
    /// Cells this near to a source load. Default: 128.
    pub loading_range: f32,
    /// A loaded cell stays until it is this much beyond the range. Default: 16.
    pub margin: f32,
    /// A cluster longer than this gets a warning. Default: 256.
    pub warn_size: f32,
    /// A cluster longer than this fails the check. Default: 1,024.
    pub fail_size: f32,
    /// The side of a cell of the navigation grid. Default: 1.
    pub navigation_cell_size: f32,
    /// How far paths keep from solid actors. Default: 0.4.
    pub agent_radius: f32,
    /// The ground that can be walked. Default: the actors' bounds, and one cell more.
    pub navigation_bounds: Option<Area>,
    /// Whatever else the game wants to know.
    pub properties: BTreeMap<String, Value>,
}

impl WorldSettings {
    /// `other` is offered the keys that are not settings, and says whether it knows them.
    pub(crate) fn read(
        text: &Text<'_>,
        name: String,
        mut other: impl FnMut(&Field<'_>) -> Result<bool, Problem>,
    ) -> Result<Self, Problem> {
        let mut settings = Self {
            name,
            cell_size: 64.0,
            loading_range: 128.0,
            margin: 16.0,
            warn_size: 256.0,
            fail_size: 1024.0,
            navigation_cell_size: 1.0,
            agent_radius: 0.4,
            navigation_bounds: None,
            properties: BTreeMap::new(),
        };
        let mut streaming_line = 0;
        for section in text.fields() {
            match section.key {
                "name" => settings.name = section.name()?.into(),
                "properties" => settings.properties = section.properties()?,
                "streaming" | "check" | "navigation" => {
                    section.fields()?.try_for_each(|field| settings.set(section.key, &field))?;
                    streaming_line = if section.key == "streaming" { section.line() } else { streaming_line };
                }
                _ if other(&section)? => {}
                _ => return Err(section.unknown("name, streaming, check, navigation, properties")),
            }
        }
        settings.check().map_err(|cause| text.problem(streaming_line, cause))?;
        Ok(settings)
    }

    /// What streaming and navigation rely on, whether the values came from the file or from the program.
    pub(crate) fn check(&self) -> Result<(), String> {
        let lengths = [
            ("cell_size", self.cell_size, CELL_SIZES),
            ("loading_range", self.loading_range, RANGES),
            ("margin", self.margin, MARGINS),
            ("navigation_cell_size", self.navigation_cell_size, NAVIGATION_CELL_SIZES),
            ("agent_radius", self.agent_radius, AGENT_RADII),
        ];
        if let Some((name, value, range)) = lengths.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Err(format!("`{name}` must be from {} to {}, not {value}", range.start(), range.end()))
        } else if self.loading_range + self.margin > MAX_REACH * self.cell_size {
            Err(format!("the loading range and margin reach over {MAX_REACH} cells; use larger cells"))
        } else {
            Ok(())
        }
    }

    fn set(&mut self, section: &str, field: &Field<'_>) -> Result<(), Problem> {
        match (section, field.key) {
            ("streaming", "cell_size") => self.cell_size = field.number(CELL_SIZES)?,
            ("streaming", "loading_range") => self.loading_range = field.number(RANGES)?,
            ("streaming", "margin") => self.margin = field.number(MARGINS)?,
            ("streaming", _) => return Err(field.unknown("cell_size, loading_range, margin")),
            ("check", "warn_size") => self.warn_size = field.number(0.0..=1e6)?,
            ("check", "fail_size") => self.fail_size = field.number(0.0..=1e6)?,
            ("check", _) => return Err(field.unknown("warn_size, fail_size")),
            (_, "cell_size") => self.navigation_cell_size = field.number(NAVIGATION_CELL_SIZES)?,
            (_, "agent_radius") => self.agent_radius = field.number(AGENT_RADII)?,
            (_, "bounds") => {
                let [x0, z0, x1, z1] = field.numbers(-MAX_COORDINATE..=MAX_COORDINATE)?;
                if x0 >= x1 || z0 >= z1 {
                    return Err(field.problem("`bounds` is [lowest x, lowest z, highest x, highest z]"));
                }
                self.navigation_bounds = Some(Area { min: vec2(x0, z0), max: vec2(x1, z1) });
            }
            _ => return Err(field.unknown("cell_size, agent_radius, bounds")),
        }
        Ok(())
    }
}
