//! The passes between the scene and the caller's target: stretching a small picture, and the finishing pass.

use std::sync::OnceLock;

use super::driver::{Counter, counted};
use super::stats::Work;
use super::targets::{Targets, cleared};
use super::timer::part_of;
use crate::PassFormat;
use crate::pipeline::picture_layout;

#[derive(Clone, Copy)]
pub(super) enum Step {
    Stretch,
    Highlights,
    Blur,
    Finish,
}

/// The steps for a picture that is `scaled` down, or `finished`, or both, or neither.
pub(super) fn steps(scaled: bool, finished: bool) -> &'static [Step] {
    match (scaled, finished) {
        (_, true) => &[Step::Highlights, Step::Blur, Step::Finish],
        (true, false) => &[Step::Stretch],
        (false, false) => &[],
    }
}

pub(super) struct Post {
    device: wgpu::Device,
    format: wgpu::TextureFormat,
    /// By step. Each is compiled when first needed.
    pipelines: [OnceLock<wgpu::RenderPipeline>; 4],
}

impl Post {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat) -> Self {
        Self { device: device.clone(), format, pipelines: Default::default() }
    }

    pub fn pipelines_compiled(&self) -> usize {
        self.pipelines.iter().filter_map(OnceLock::get).count()
    }

    pub fn has(&self, step: Step) -> bool {
        self.pipelines[step as usize].get().is_some()
    }

    pub fn pipeline(&self, step: Step) -> &wgpu::RenderPipeline {
        let (entry, inputs) = [("stretch", 1), ("highlights", 1), ("blur", 1), ("finish", 2)][step as usize];
        self.pipelines[step as usize].get_or_init(|| compile(&self.device, self.format, entry, inputs))
    }

    /// Takes the scene from `targets` to `target`, if it is not there already.
    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &Targets,
        target: &wgpu::TextureView,
        stamps: Option<wgpu::RenderPassTimestampWrites<'_>>,
        counter: Option<&Counter>,
    ) -> Work {
        let Some(scene) = &targets.scene else { return Work::default() };
        let steps = steps(targets.shape.scaled, targets.shape.finished);
        for (index, &step) in steps.iter().enumerate() {
            let (inputs, output): (&[_], _) = match (step, &targets.glow) {
                (Step::Highlights, Some([sharp, _])) => (&[scene], &sharp.view),
                (Step::Blur, Some([sharp, soft])) => (&[sharp], &soft.view),
                (Step::Finish, Some([_, soft])) => (&[scene, soft], target),
                _ => (&[scene], target),
            };
            let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("after the scene"),
                color_attachments: &[Some(cleared(output))],
                timestamp_writes: part_of(&stamps, index, steps.len()),
                ..Default::default()
            });
            counted(counter, pass, |pass| {
                pass.set_pipeline(self.pipeline(step));
                (0..).zip(inputs).for_each(|(group, input)| pass.set_bind_group(group, &input.bindings, &[]));
                pass.draw(0..3, 0..1);
            });
        }
        Work { calls: steps.len() as u32, triangles: steps.len() as u64 }
    }
}

fn compile(device: &wgpu::Device, format: wgpu::TextureFormat, entry: &str, inputs: usize) -> wgpu::RenderPipeline {
    let _zone = hemiola_trace::zone!("compile pipeline");
    let (label, source) = (Some(entry), wgpu::ShaderSource::Wgsl(hemiola_shaders::POST.into()));
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&picture_layout(device)); 2][..inputs],
        immediate_size: 0,
    });
    let constants = &[("ENCODE_SRGB", f64::from(PassFormat::new(Some(format), format).encodes_srgb()))];
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: Some(&layout),
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: label,
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            targets: &[Some(format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
