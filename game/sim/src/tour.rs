//! The scripted tour: it plays the game through the player's own input, and films it.

use std::time::Duration;

use glam::{FloatExt, Vec2, Vec3, Vec3Swizzles, vec3};
use hemiola_foliage::KindId;

use crate::creature::nearest;
use crate::player::{bearing, turn_between};
use crate::{Creature, CreatureId, Game, Input, Request, Scene, StructureKind, math};

#[derive(Clone, Copy)]
enum Deed {
    Climb,
    Harvest(KindId, u8),
    /// Where on the back, as a share of the way from the garden's middle to its left edge and its front.
    Build(StructureKind, Vec2),
    Fell,
}

/// One visit to a creature, in seconds from reaching it.
const VISIT: [(f32, Deed); 9] = [
    (3.0, Deed::Climb),
    (6.0, Deed::Harvest(KindId(0), 40)),
    (7.0, Deed::Harvest(KindId(1), 25)),
    (8.0, Deed::Build(StructureKind::Hut, Vec2::new(-0.2, 0.35))),
    (11.0, Deed::Harvest(KindId(2), 30)),
    (12.5, Deed::Build(StructureKind::Lantern, Vec2::new(0.3, 0.55))),
    (16.0, Deed::Fell),
    (19.0, Deed::Build(StructureKind::Lantern, Vec2::new(-0.15, 0.72))),
    (26.0, Deed::Climb),
];
const VISIT_SECONDS: f32 = 28.0;

/// In a stampede the player runs round a circle of this radius, in metres, and sounds the horn this often, in seconds.
const ROUND: f32 = 120.0;
const HORN_EVERY: f32 = 4.0;

/// Visits one creature after another: climbs it, harvests, builds, and runs on to the next.
///
/// It depends only on the game's state, so a deterministic game has a deterministic tour. In the `harvest` scene it
/// changes no garden, which leaves the scene's own harvest the only one. In `stampede` it runs through the herd,
/// and sounds the horn after one second and then every four.
#[derive(Clone, Debug, Default)]
pub struct Tour {
    /// The creatures visited, latest first; the first is the present goal.
    visited: [Option<CreatureId>; 3],
    /// Seconds into the visit, once the creature is reached.
    visiting: Option<f32>,
    deeds_done: usize,
    /// Seconds into the stampede.
    running: f32,
    clock: Option<Duration>,
    camera: Option<Shot>,
}

/// A camera that looks at `subject` from the direction `angle`.
#[derive(Clone, Copy, Debug)]
struct Shot {
    subject: Vec3,
    angle: f32,
    distance: f32,
    /// From 0, among the grass, to 1, above the gardens.
    lift: f32,
}

impl Tour {
    /// A tour that starts at the nearest creature.
    pub fn new() -> Self {
        Self::default()
    }

    /// The input for the game's next step. Its `eye` and `look` are the tour's camera, framed for a vertical field
    /// of view of 60°.
    pub fn next(&mut self, game: &Game) -> Input {
        let dt = self.clock.replace(game.clock()).map_or(0.0, |last| game.clock().saturating_sub(last).as_secs_f32());
        if game.config().scene == Scene::Stampede {
            return self.run_through_the_herd(game, dt);
        }
        let player = game.player();
        if self.visited[0].is_none() || self.visiting.is_some_and(|seconds| seconds > VISIT_SECONDS) {
            let next = nearest(game.creatures(), player.position, |id| !self.visited.contains(&Some(id)));
            self.visited = [Some(next.map_or(CreatureId::ELDER, |(id, _)| id)), self.visited[0], self.visited[1]];
            (self.visiting, self.deeds_done) = (None, 0);
        }
        let id = self.visited[0].unwrap_or(CreatureId::ELDER);
        let creature = &game.creatures()[id.index()];
        self.visiting = self.visiting.map(|seconds| seconds + dt).or((game.focus() == Some(id)).then_some(0.0));

        let mut input = Input::default();
        let goal = match (self.visiting, player.riding) {
            (Some(seconds), Some(_)) => on_back(game, creature, math::unit(0.3 * seconds) * 0.3 + Vec2::Y * 0.45),
            _ => creature.beside(game.terrain(), 1.0, 3.0, 0.7),
        };
        input.run = self.visiting.is_none();
        input.movement = ((goal - player.position).xz() / 2.0).clamp_length_max(if input.run { 1.0 } else { 0.6 });
        if let Some(&(when, deed)) = VISIT.get(self.deeds_done)
            && self.visiting.is_some_and(|seconds| seconds >= when)
        {
            self.deeds_done += 1;
            input.climb = matches!(deed, Deed::Climb);
            input.request = request(deed, game, id).filter(|_| game.config().scene != Scene::Harvest);
        }
        (input.eye, input.look) = self.film(game, creature, dt);
        input
    }

    fn run_through_the_herd(&mut self, game: &Game, dt: f32) -> Input {
        let blasts = |seconds: f32| ((seconds - 1.0) / HORN_EVERY).floor();
        let horn = blasts(self.running + dt) > blasts(self.running);
        self.running += dt;
        let at = game.player().position;
        let outward = at.xz().normalize_or(Vec2::X);
        let movement = (outward.perp() + outward * ((ROUND - at.xz().length()) / 30.0).clamp(-2.0, 2.0)).normalize();
        let wanted = Shot {
            subject: at + Vec3::Y * 5.0,
            angle: math::atan2(-movement.x, -movement.y),
            distance: 26.0,
            lift: 1.0,
        };
        let (eye, look) = self.ease_camera(game, wanted, dt);
        Input { movement, run: true, horn, eye, look, ..Input::default() }
    }

    /// Starts in the grass ahead of the creature, rises along its flank to watch the player work, and comes down again.
    fn film(&mut self, game: &Game, creature: &Creature, dt: f32) -> (Vec3, Vec3) {
        let garden = on_back(game, creature, Vec2::Y * 0.2);
        let span = on_back(game, creature, Vec2::Y).distance(on_back(game, creature, -Vec2::Y)).clamp(16.0, 40.0);
        let seconds = self.visiting.unwrap_or(0.0);
        let closeness = ((seconds - 2.5) / 5.0).min((VISIT_SECONDS - 3.0 - seconds) / 6.0).clamp(0.0, 1.0);
        // It keeps to the flank, clear of the horns.
        let swing = 0.3 * math::sin(0.25 * seconds);
        let wanted = match self.visiting {
            Some(_) => Shot {
                subject: on_back(game, creature, Vec2::Y * 0.45) - Vec3::Y * span * (0.1 - 0.07 * closeness),
                angle: bearing(creature) + 1.0 + 0.2 * closeness + swing,
                distance: span * (1.27 - 0.1 * closeness),
                lift: closeness,
            },
            None => {
                let back = game.player().position - garden;
                Shot {
                    subject: game.player().position + Vec3::Y * 4.5,
                    angle: math::atan2(back.x, back.z),
                    distance: 14.0,
                    lift: 0.1,
                }
            }
        };
        self.ease_camera(game, wanted, dt)
    }

    fn ease_camera(&mut self, game: &Game, wanted: Shot, dt: f32) -> (Vec3, Vec3) {
        let shot = self.camera.get_or_insert(wanted);
        let ease = 1.0 - math::exp(-1.2 * dt);
        shot.subject = shot.subject.lerp(wanted.subject, ease);
        shot.angle += turn_between(shot.angle, wanted.angle) * ease;
        shot.distance += (wanted.distance - shot.distance) * ease;
        shot.lift += (wanted.lift - shot.lift) * ease;
        let mut eye = shot.subject + vec3(math::sin(shot.angle), 0.27, math::cos(shot.angle)) * shot.distance;
        // When lifted, it is high enough to pass over the trees on other creatures.
        let ground = game.terrain().height(eye.x, eye.z);
        eye.y = (ground + 1.7).lerp(eye.y.max(ground + 15.0), shot.lift);
        (eye, (shot.subject - eye).normalize())
    }
}

/// A point in the world at the level of the garden's roots. The garden spans -1 to 1 each way.
fn on_back(game: &Game, creature: &Creature, at: Vec2) -> Vec3 {
    let plants = game.presets()[creature.preset].plants();
    let roots = plants.iter().step_by(plants.len() / 64 + 1).map(|plant| plant.transform.translation);
    let bounds = hemiola_foliage::Bounds::around(roots);
    creature.transform.transform_point3(bounds.center() + vec3(at.x, 1.0, at.y) * bounds.size() / 2.0)
}

fn request(deed: Deed, game: &Game, id: CreatureId) -> Option<Request> {
    let above = |at: Vec2| on_back(game, &game.creatures()[id.index()], at) + Vec3::Y * 9.0;
    match deed {
        Deed::Climb => None,
        Deed::Harvest(kind, percent) => Some(Request::Harvest { creature: id, kind, percent }),
        Deed::Build(kind, at) => {
            let preview = game.preview(kind, above(at), Vec3::NEG_Y, 0.4)?;
            preview.verdict.is_ok().then_some(preview.request)
        }
        Deed::Fell => game.aim(above(Vec2::new(0.2, -0.4)), Vec3::NEG_Y)?.fell,
    }
}
