//! The passes between the scene and the caller's target: stretching a small picture, and the finishing pass.

use std::collections::HashMap;

use super::targets::{Picture, Targets, cleared};
use super::timer::part_of;
use crate::PassFormat;
use crate::pass::picture_layout;

pub(super) struct Post {
    format: wgpu::TextureFormat,
    /// By fragment entry point. Each is compiled when first needed.
    pub pipelines: HashMap<&'static str, wgpu::RenderPipeline>,
}

impl Post {
    pub fn new(format: wgpu::TextureFormat) -> Self {
        Self { format, pipelines: HashMap::new() }
    }

    /// Takes the scene from `targets` to `target`, if it is not there already. Returns the number of draw calls.
    pub fn record(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        targets: &Targets,
        target: &wgpu::TextureView,
        stamps: Option<wgpu::RenderPassTimestampWrites<'_>>,
    ) -> u32 {
        let Some(scene) = &targets.scene else { return 0 };
        let steps: &[(&str, &[&Picture], &wgpu::TextureView)] = match &targets.glow {
            None => &[("stretch", &[scene], target)],
            Some([sharp, soft]) => &[
                ("highlights", &[scene], &sharp.view),
                ("blur", &[sharp], &soft.view),
                ("finish", &[scene, soft], target),
            ],
        };
        for (index, &(entry, inputs, output)) in steps.iter().enumerate() {
            let pipeline =
                self.pipelines.entry(entry).or_insert_with(|| compile(device, self.format, entry, inputs.len()));
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some(entry),
                color_attachments: &[Some(cleared(output))],
                timestamp_writes: part_of(&stamps, index, steps.len()),
                ..Default::default()
            });
            pass.set_pipeline(pipeline);
            (0..).zip(inputs).for_each(|(group, input)| pass.set_bind_group(group, &input.bindings, &[]));
            pass.draw(0..3, 0..1);
        }
        steps.len() as u32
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
