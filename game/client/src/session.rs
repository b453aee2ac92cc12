//! The game, its content and the measurements of its frames, the same in every mode.

use std::{path::Path, time::Duration};

use groveback_sim::{Atlas, Game, Input, Join, Key, Notice};
use groveback_store::{Saver, Secret};
use hemiola_trace::{AllocationMeter, MemoryTag, Stat};

use crate::{
    console::tell,
    error::Error,
    ground::GroundWatch,
    options::Options,
    platform::{HAS_FILES, HAS_NETWORK},
    preset::{Loaded, PresetWatch},
    report::{Drawn, FrameLog},
    saving,
    stage::Stage,
};

pub struct Session {
    pub game: Game,
    pub log: FrameLog,
    /// What was said since the last frame ended.
    pub news: Vec<String>,
    /// Why the last save of `--preset` was not taken.
    pub preset_error: Option<String>,
    pub ground: Option<GroundWatch>,
    /// What the GPU took for the latest frame that it has finished, if it has timestamps.
    pub gpu_time: Option<Duration>,
    /// Once a person has begun to play alone.
    pub saver: Option<Saver>,
    /// Held, so that no other client of this user's joins as the same player.
    _secret: Option<Secret>,
    watch: Option<PresetWatch>,
    /// Counts the simulation's allocations, on all its threads.
    meter: AllocationMeter,
    allocations: Stat,
    frame_time: Stat,
    log_memory: MemoryTag,
}

impl Session {
    pub fn new(options: &Options) -> Result<Self, Error> {
        let (watch, loaded) = if HAS_FILES { PresetWatch::start(&options.content)?.unzip() } else { (None, None) };
        loaded.iter().for_each(warn);
        let preset = loaded.map(|loaded| loaded.preset);
        let _memory = MemoryTag::new("game").enter();
        let given = options.content.world.as_deref().map(Atlas::open).transpose()?;
        let secret = saving::secret(options)?;
        let mut game = if let Some(address) = options.connect.clone().filter(|_| HAS_NETWORK) {
            let key = options.key.as_deref().map(read_key).transpose()?;
            let (ours, name) = (secret.as_ref().map(|secret| secret.key.clone()), options.name.clone());
            let game = Game::connect(&options.config(), &Join { address, key, secret: ours, name, preset })?;
            tell!("Joined the server as player {}, in {}.", game.player().id, game.config().scene);
            if let Some(Secret { path, .. }) = &secret {
                tell!("It knows you by the secret in {}.", path.display());
            }
            game
        } else {
            let mut game = Game::new(&options.config())?;
            preset.map_or(Ok(()), |preset| game.replace_preset(preset))?;
            game
        };
        let ground = options.ground.as_deref().filter(|_| HAS_FILES);
        let ground = ground.map(|path| GroundWatch::start(path, &mut game)).transpose()?;
        let built_in = given.is_none() && ((game.wants_maps() && ground.is_none()) || options.map.is_some());
        if let Some(atlas) = if built_in { Some(Atlas::embedded()?) } else { given } {
            let first = options.map.as_deref().map(|name| atlas.find(name)).transpose()?;
            game.open_atlas(atlas, first)?;
        }
        Ok(Self {
            game,
            log: FrameLog::default(),
            news: Vec::new(),
            preset_error: None,
            ground,
            gpu_time: None,
            saver: None,
            _secret: secret,
            watch,
            meter: AllocationMeter::new(),
            allocations: Stat::counter("frame/sim allocations"),
            frame_time: Stat::timer("frame/whole"),
            log_memory: MemoryTag::new("client/report"),
        })
    }

    /// Prints a line, and shows it for a while if there is a window.
    pub fn say(&mut self, text: String) {
        tell!("{text}");
        self.news.push(text);
    }

    /// The time that one frame may take.
    pub fn frame_time(&self) -> Duration {
        Duration::from_secs(1) / self.game.config().target_fps
    }

    /// Simulates one frame.
    pub fn step(&mut self, input: &Input, elapsed: Duration) {
        self.play(|game| game.step(input, elapsed));
    }

    /// Simulates one frame, and draws it if there is a `target`.
    pub fn step_and_draw(
        &mut self,
        input: &Input,
        elapsed: Duration,
        stage: &mut Stage,
        target: Option<&wgpu::TextureView>,
    ) -> Result<(), Error> {
        stage.draw(target, |frame| self.play(|game| game.step_and_draw(input, elapsed, frame)))
    }

    fn play(&mut self, step: impl FnOnce(&mut Game)) {
        self.take_saved_preset();
        if let Some(news) = self.ground.as_mut().and_then(|ground| ground.keep_up(&mut self.game)) {
            self.say(news);
        }
        let before = self.meter.allocations();
        {
            let _counted = self.meter.enter();
            step(&mut self.game);
        }
        self.allocations.set((self.meter.allocations() - before) as f64);
        for notice in self.game.notices() {
            tell!("{notice}");
            if let Notice::Said(text) = notice {
                self.news.push(text.clone());
            }
        }
    }

    fn take_saved_preset(&mut self) {
        let Some(saved) = self.watch.as_ref().and_then(PresetWatch::saved) else { return };
        let taken = saved.map_err(Error::from).and_then(|loaded| {
            warn(&loaded);
            self.game.replace_preset(loaded.preset.clone())?;
            Ok(format!("Reloaded {}: {} plants", loaded.preset.name(), loaded.preset.plants().len()))
        });
        self.preset_error = taken.as_ref().err().map(ToString::to_string);
        match taken {
            Ok(text) => self.say(text),
            Err(error) => tell!("warning: {error}; keeping the last good preset"),
        }
    }

    /// Fails once the server has gone.
    pub fn check_connection(&self) -> Result<(), Error> {
        self.game.connection_lost().map_or(Ok(()), |cause| Err(Error::Disconnected(cause.to_string())))
    }

    /// Records a frame that has taken the game thread `cpu` so far. If `stage` drew it, this first waits for the GPU to
    /// catch up. Returns the frame's whole time, which includes that wait and no other.
    pub fn end_frame(&mut self, cpu: Duration, stage: Option<&mut Stage>) -> Result<Duration, Error> {
        let (mut work, mut drawn) = (cpu, None);
        if let Some(stage) = stage {
            let (cpu, waited) = (cpu.saturating_sub(stage.held_up()), stage.held_up() + stage.catch_up()?);
            stage.adapt(cpu, waited);
            self.gpu_time = stage.gpu_time();
            (work, drawn) = (cpu + waited, Some(Drawn { cpu, gpu: self.gpu_time, stats: stage.stats() }));
        }
        let _memory = self.log_memory.enter();
        self.news.clear();
        self.frame_time.set(work.as_secs_f64() * 1e3);
        self.log.add(work, self.frame_time(), &self.game, self.allocations.get() as u64, drawn);
        hemiola_trace::frame_mark();
        Ok(work)
    }
}

fn warn(loaded: &Loaded) {
    loaded.warnings.iter().for_each(|warning| tell!("warning: {warning}"));
}

fn read_key(path: &Path) -> Result<Key, Error> {
    Key::read(path).map_err(|source| Error::Key { path: path.to_owned(), source })
}
