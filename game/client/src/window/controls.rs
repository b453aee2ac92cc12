//! Keys and mouse in; the simulation's input, the camera and the state of the panels out.

use std::{collections::VecDeque, f32::consts::FRAC_PI_8, mem::take, time::Duration};

use glam::{Vec2, Vec3, vec2};
use groveback_sim::{Aim, AnimalId, Event, Game, Input, Preview, Request, Strategy, StructureKind};
use winit::{
    event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent},
    keyboard::{KeyCode, PhysicalKey},
};

use super::camera::OrbitCamera;
use crate::{options::Options, platform::HAS_FILES, stage::Viewpoint};

/// Radians of turn for each logical pixel dragged, and for each second that an arrow key is held.
const DRAG_TURN: f32 = 0.005;
const KEY_TURN: f32 = 1.8;
/// A press that moves fewer logical pixels than this is a click.
const CLICK_SLACK: f32 = 5.0;

/// A press that needs the game's state to be understood, so it waits for the next frame.
enum Press {
    Key(KeyCode),
    Click(Vec2),
}

pub struct Controls {
    pub camera: OrbitCamera,
    pub viewpoint: Viewpoint,
    held: Vec<KeyCode>,
    presses: Vec<Press>,
    /// In physical pixels.
    pointer: Option<Vec2>,
    /// How far the pointer has moved since a button went down on the scene.
    drag: Option<f32>,
    build_yaw: f32,
    /// The strategy that B comes back to.
    budgeted: Strategy,
    /// One goes to the game each frame.
    pub requests: VecDeque<Request>,
    /// Lines for the player that come from the controls and not from the game.
    pub news: Vec<String>,
    /// The row of the inventory that F takes from, and the percentage that it takes.
    pub chosen_stock: usize,
    pub share: u8,
    pub building: Option<StructureKind>,
    pub picked_animal: Option<AnimalId>,
    /// The map to go to in the next frame.
    pub travel: Option<usize>,
    pub map_view: bool,
    pub editing: bool,
    pub inventory: bool,
    pub help: bool,
    pub overlay: bool,
    pub staleness_view: bool,
    pub full_screen: bool,
    pub quit: bool,
}

impl Controls {
    pub fn new(game: &Game, options: &Options) -> Self {
        let camera = OrbitCamera::behind(&game.player());
        Self {
            viewpoint: camera.viewpoint(game.terrain()),
            camera,
            held: Vec::new(),
            presses: Vec::new(),
            pointer: None,
            drag: None,
            build_yaw: 0.0,
            budgeted: Strategy::default(),
            requests: VecDeque::new(),
            news: Vec::new(),
            chosen_stock: 0,
            share: 50,
            building: None,
            picked_animal: None,
            travel: None,
            map_view: false,
            editing: false,
            inventory: false,
            help: true,
            overlay: options.overlay,
            staleness_view: options.tick_view,
            full_screen: false,
            quit: false,
        }
    }

    /// Takes a window event. `for_panel` says that the interface has claimed it.
    pub fn notice(&mut self, event: &WindowEvent, for_panel: bool, pixels_per_point: f32) {
        match *event {
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic,
                ..
            } => {
                self.held.retain(|&held| held != key);
                if state.is_pressed() && !for_panel {
                    self.held.push(key);
                    // Keys that were already down when the focus came, as in Alt+Tab, were not meant for the game.
                    if !is_synthetic {
                        self.press(key);
                    }
                }
            }
            // The releases will go to another window.
            WindowEvent::Focused(false) => (self.held, self.drag) = (Vec::new(), None),
            WindowEvent::CursorMoved { position, .. } => {
                let now = vec2(position.x as f32, position.y as f32);
                if let (Some(before), Some(dragged)) = (self.pointer.replace(now), &mut self.drag) {
                    let moved = (now - before) / pixels_per_point;
                    *dragged += moved.length();
                    self.camera.turn(moved * DRAG_TURN);
                }
            }
            WindowEvent::MouseInput { state, .. } if state.is_pressed() => self.drag = (!for_panel).then_some(0.0),
            WindowEvent::MouseInput { button, .. } => {
                let still = self.drag.take().is_some_and(|dragged| dragged < CLICK_SLACK);
                self.presses.extend(self.pointer.filter(|_| still && button == MouseButton::Left).map(Press::Click));
            }
            WindowEvent::MouseWheel { delta, .. } if !for_panel => self.camera.zoom(match delta {
                MouseScrollDelta::LineDelta(_, lines) => lines,
                MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / 40.0,
            }),
            _ => {}
        }
    }

    fn press(&mut self, key: KeyCode) {
        match key {
            KeyCode::KeyQ if self.holds(&[KeyCode::ControlLeft, KeyCode::ControlRight]) => self.quit = true,
            KeyCode::Escape => (self.building, self.inventory, self.picked_animal) = (None, false, None),
            KeyCode::Tab | KeyCode::KeyI => self.inventory ^= true,
            KeyCode::F1 => self.help ^= true,
            KeyCode::F11 => self.full_screen ^= true,
            // The two share a corner.
            KeyCode::F3 => (self.overlay, self.editing) = (!self.overlay, false),
            KeyCode::F4 if self.editing => self.editing = false,
            KeyCode::F4 if HAS_FILES => {
                (self.editing, self.overlay, self.building) = (true, false, None);
                self.camera.survey();
            }
            KeyCode::KeyM => (self.map_view, self.inventory) = (!self.map_view || self.inventory, false),
            KeyCode::KeyV => self.staleness_view ^= true,
            KeyCode::KeyR => self.build_yaw += FRAC_PI_8,
            KeyCode::Digit1 => self.choose(StructureKind::ALL[0]),
            KeyCode::Digit2 => self.choose(StructureKind::ALL[1]),
            KeyCode::Digit3 => self.choose(StructureKind::ALL[2]),
            _ => self.presses.push(Press::Key(key)),
        }
    }

    /// Starts placing a structure, or stops if it is the one being placed.
    pub fn choose(&mut self, kind: StructureKind) {
        self.building = (self.building != Some(kind)).then_some(kind);
    }

    fn holds(&self, keys: &[KeyCode]) -> bool {
        keys.iter().any(|key| self.held.contains(key))
    }

    /// The input for a frame, in a picture of `size` pixels.
    pub fn input(&mut self, game: &mut Game, elapsed: Duration, size: [u32; 2]) -> Input {
        use KeyCode::*;
        let axis = |plus, minus| f32::from(self.holds(&[plus])) - f32::from(self.holds(&[minus]));
        let turn = vec2(axis(ArrowRight, ArrowLeft), 0.6 * axis(ArrowDown, ArrowUp));
        let wish = vec2(axis(KeyD, KeyA), axis(KeyW, KeyS)).normalize_or_zero();
        self.camera.turn(turn * KEY_TURN * elapsed.as_secs_f32());
        let mut input = Input {
            movement: self.camera.on_ground(wish),
            run: self.holds(&[ShiftLeft, ShiftRight]),
            eye: self.viewpoint.eye,
            look: self.viewpoint.look,
            ..Input::default()
        };
        // The preview would now stand in what was just built, and be refused.
        if game.events().iter().any(|event| matches!(event, Event::Built { .. })) {
            self.building = None;
        }
        for press in take(&mut self.presses) {
            match press {
                Press::Key(Space) => input.jump = true,
                Press::Key(KeyE | KeyF) if game.focus().is_none() => {
                    self.news.push("No creature is in reach: walk up to one".to_owned());
                }
                Press::Key(KeyE) => input.climb = true,
                Press::Key(KeyH) => {
                    input.horn = true;
                    self.news.push("The horn sounds".to_owned());
                }
                Press::Key(KeyC) if game.is_stampede() => {
                    game.end_stampede();
                    self.news.push("The herd has gone".to_owned());
                }
                Press::Key(KeyC) => {
                    game.call_stampede(game.strategy());
                    self.news.push("The herd is here. C sends it away".to_owned());
                }
                Press::Key(KeyB) => self.compare_next_strategy(game),
                Press::Key(KeyG) => self.requests.push_back(game.mowing()),
                Press::Key(KeyQ) => self.chosen_stock += 1,
                Press::Key(KeyF) => self.requests.extend(self.harvest(game)),
                Press::Key(KeyX) => {
                    let aim = self.pointer.and_then(|pointer| self.aim(game, self.ray(pointer, size)));
                    self.requests.extend(aim.and_then(|aim| aim.remove));
                }
                Press::Key(KeyT) if game.maps().is_empty() => self.news.push("This scene has no maps".to_owned()),
                Press::Key(KeyT) => self.travel = game.map().map(|map| (map + 1) % game.maps().len()),
                Press::Key(_) => {}
                // A click that misses a marker must not fell a plant.
                Press::Click(_) if self.editing => {}
                Press::Click(pointer) => self.click(game, self.ray(pointer, size)),
            }
        }
        if let Some(creature) = game.focus() {
            self.chosen_stock %= game.inventory(creature).count().max(1);
        }
        (input.request, input.travel) = (self.requests.pop_front(), self.travel.take());
        input
    }

    /// Goes round from a budget, to ticking everything, to distance bands.
    fn compare_next_strategy(&mut self, game: &mut Game) {
        let (next, meaning) = match game.strategy() {
            Strategy::Naive | Strategy::Batched | Strategy::Parallel => (Strategy::Bands, "fixed rates by distance"),
            Strategy::Bands => (self.budgeted, "as many as the budget allows"),
            budgeted => {
                self.budgeted = budgeted;
                (Strategy::Batched, "every animal in every frame")
            }
        };
        // A horn scatters the herd, so each strategy gets it afresh.
        if game.is_stampede() {
            game.call_stampede(next)
        } else {
            game.set_strategy(next)
        }
        self.news.push(format!("Strategy: {next}, {meaning}"));
    }

    /// Takes the chosen share of the chosen stock, from the creature in reach.
    fn harvest(&self, game: &Game) -> Option<Request> {
        let creature = game.focus()?;
        let kinds = game.inventory(creature).count();
        let stock = game.inventory(creature).nth(self.chosen_stock.checked_rem(kinds)?)?;
        Some(Request::Harvest { creature, kind: stock.kind, percent: self.share })
    }

    fn click(&mut self, game: &Game, ray: Vec3) {
        let eye = self.viewpoint.eye;
        if self.staleness_view {
            self.picked_animal = game.pick_animal(eye, ray);
        } else if let Some(kind) = self.building {
            // A refused request is sent too: the game's answer tells the player why.
            self.requests.extend(self.site(game, kind, ray).map(|preview| preview.request));
        } else {
            self.requests.extend(self.aim(game, ray).and_then(|aim| aim.fell));
        }
    }

    /// Where the structure being placed would stand.
    pub fn preview(&self, game: &Game, size: [u32; 2]) -> Option<(StructureKind, Preview)> {
        let kind = self.building?;
        let ray = self.pointer.map_or(self.viewpoint.look, |pointer| self.ray(pointer, size));
        Some((kind, self.site(game, kind, ray)?))
    }

    /// On a creature, or else on the ground. There, Shift uproots a plant for good.
    fn aim(&self, game: &Game, ray: Vec3) -> Option<Aim> {
        let (eye, uproot) = (self.viewpoint.eye, self.holds(&[KeyCode::ShiftLeft, KeyCode::ShiftRight]));
        game.aim(eye, ray).or_else(|| game.aim_at_ground(eye, ray, uproot))
    }

    fn site(&self, game: &Game, kind: StructureKind, ray: Vec3) -> Option<Preview> {
        let (eye, yaw) = (self.viewpoint.eye, self.build_yaw);
        game.preview(kind, eye, ray, yaw).or_else(|| game.preview_on_ground(kind, eye, ray, yaw))
    }

    fn ray(&self, pointer: Vec2, size: [u32; 2]) -> Vec3 {
        self.viewpoint.ray(pointer, glam::UVec2::from(size).as_vec2())
    }
}
