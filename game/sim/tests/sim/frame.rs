use groveback_sim::{
    AnimalView, Atlas, Config, DrawnFrame, Game, Input, Layout, Painter, Player, Scene, Species, Strategy,
    TickedAnimals, WorldView,
};
use hemiola_world::Runtime;

use crate::{FRAME, config};

#[derive(Default)]
struct Camera(Player);

impl Layout for Camera {
    fn aim_camera(&mut self, world: WorldView<'_>, _: Option<&Runtime>) {
        self.0 = world.player();
    }

    fn place_actors(&mut self, _: WorldView<'_>, _: Option<&Runtime>) {}

    fn place_props(&mut self, _: WorldView<'_>) {}
}

/// Keeps what a renderer would.
#[derive(Default)]
struct Mirror {
    animals: [Vec<AnimalView>; 8],
    resent: u32,
    player: Player,
}

impl Painter for Mirror {
    type Layout = Camera;

    fn update_crowds(&mut self, animals: &TickedAnimals) {
        self.resent += u32::from(animals.is_everyone());
        for (species, mirror) in Species::ALL.into_iter().zip(&mut self.animals) {
            if animals.is_everyone() {
                *mirror = vec![AnimalView::default(); animals.of(species).len()];
            }
            animals.of(species).iter().for_each(|&(slot, view)| mirror[slot as usize] = view);
        }
    }

    fn update_land(&mut self, _: WorldView<'_>) {}

    fn encode(&mut self, _: WorldView<'_>, camera: &Camera) {
        self.player = camera.0;
    }

    fn submit(&mut self) {}
}

#[test]
fn a_picture_has_this_frames_player_and_the_last_frames_animals() {
    let mut game = Game::new(&Config { workers: 2, scale: 0.3, target_fps: 1000, ..config(Scene::Meadow) }).unwrap();
    game.set_tick_budget(std::time::Duration::from_micros(50));
    game.open_atlas(Atlas::embedded().unwrap(), None).unwrap();
    let mut frame = DrawnFrame::new(Camera::default(), Mirror::default());
    let walk = Input { movement: glam::Vec2::X, ..Input::default() };
    for number in 0..40 {
        match number {
            10 => game.step(&walk, FRAME),
            20 => game.set_strategy(Strategy::Bands),
            25 => game.set_strategy(Strategy::AllCores),
            _ => {}
        }
        let before = Species::ALL.map(|species| game.animals(species).to_vec());
        game.step_and_draw(&Input { travel: (number == 30).then_some(1), ..walk }, FRAME, &mut frame);
        assert_eq!(frame.painter.player, game.player());
        assert!((frame.painter.animals == before) == (number != 30), "frame {number}");
    }
    assert_eq!(frame.painter.resent, 5);
    assert!(game.stats().jobs >= 20 && frame.graph().to_dot().contains("encode"));
}

#[test]
fn four_systems_share_one_budget_that_follows_the_frame_rate_under_every_strategy() {
    let mut game = Game::new(&Config { scale: 0.2, workers: 1, ..Config::default() }).unwrap();
    game.open_atlas(Atlas::embedded().unwrap(), None).unwrap();
    for (strategy, rate) in Strategy::ALL.into_iter().zip([30, 60, 120, 240].into_iter().cycle()) {
        game.set_strategy(strategy);
        game.set_target_fps(rate);
        game.step(&Input { travel: Some(strategy as usize % 3), ..Input::default() }, FRAME);
        let budget = &game.stats().budget;
        assert_eq!((budget.total.as_secs_f64() * 1e3 * f64::from(rate)).round(), 240.0);
        let users: Vec<_> = budget.users.iter().filter(|user| !user.spent.is_zero()).map(|user| user.name).collect();
        assert_eq!(users, ["animals", "debris", "streaming", "scripts"], "{strategy}");
    }
}

#[test]
fn a_budget_that_is_too_small_slows_the_debris_and_loses_none() {
    let mut game = Game::new(&Config { scene: Scene::Harvest, scale: 0.01, workers: 0, ..Config::default() }).unwrap();
    game.set_tick_budget(std::time::Duration::from_micros(1));
    (0..261).for_each(|_| game.step(&Input::default(), FRAME));
    assert!(game.stats().debris.spawned == 5_000 && game.stats().debris.max_per_frame < 250);
}
