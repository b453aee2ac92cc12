//! Compiles the pipelines of another quality before it is used, so that the change stalls no frame.

use std::sync::Arc;
use std::thread::JoinHandle;

use super::{Quality, Renderer, Shadows, post, sky, terrain};
use crate::pipeline::{Finish, Pipelines, Program, Style};

type Job = Box<dyn FnOnce() + Send>;

/// A thread that compiles. It is waited for in the end, since a process must not exit from under a driver's compiler.
#[derive(Default)]
pub(super) struct Compiler(Option<JoinHandle<()>>);

impl Compiler {
    fn is_busy(&self) -> bool {
        self.0.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Returns whether there is a thread to do it.
    fn start(&mut self, jobs: Vec<Job>) -> bool {
        let thread = std::thread::Builder::new().name("compile pipelines".into());
        self.0 = thread.spawn(move || jobs.into_iter().for_each(|job| job())).ok();
        self.0.is_some()
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            _ = thread.join();
        }
    }
}

impl Renderer {
    /// Whether the last frame's content can be drawn at `quality` without compiling a pipeline, which may take a fifth
    /// of a second each. If not, another thread compiles what is missing: keep to the old quality, and ask again in
    /// later frames. Where no thread can be started, the answer is always `true`.
    pub fn prepare_quality(&mut self, quality: &Quality) -> bool {
        if self.compiler.is_busy() {
            return false;
        }
        let solids = || self.props.programs().chain(self.bodies.programs()).chain(self.animals.programs());
        let (mut jobs, fades) = (Vec::new(), quality.cross_fade || self.has_subject);

        let style = Style {
            samples: quality.samples(),
            shadows: quality.shadows,
            weather: quality.weather && self.has_weather,
        };
        let seen = solids()
            .chain(self.gardens.programs(fades))
            .chain(terrain::programs())
            .chain(sky::programs(quality.weather));
        add_missing(&mut jobs, &self.main.pipelines, style, seen.chain(self.props.preview_programs()));

        let depth = &self.shadows.passes[0];
        if matches!(quality.shadows, Shadows::Hosts | Shadows::All) {
            add_missing(&mut jobs, &depth.pipelines, depth.style, solids());
        }
        if quality.shadows == Shadows::All {
            add_missing(
                &mut jobs,
                &depth.pipelines,
                depth.style,
                self.gardens.programs(false).chain(terrain::programs()),
            );
        }
        for &step in
            post::steps(quality.render_scale < 1.0, quality.finish).iter().filter(|&&step| !self.post.has(step))
        {
            let post = Arc::clone(&self.post);
            jobs.push(Box::new(move || _ = post.pipeline(step)));
        }
        jobs.is_empty() || !self.compiler.start(jobs)
    }
}

fn add_missing(
    jobs: &mut Vec<Job>,
    pipelines: &Arc<Pipelines>,
    style: Style,
    all: impl Iterator<Item = (Program, Finish)>,
) {
    for (program, finish) in all.filter(|(program, finish)| !pipelines.has(program, *finish, style)) {
        let pipelines = Arc::clone(pipelines);
        jobs.push(Box::new(move || _ = pipelines.get(&program, finish, style)));
    }
}
