//! The compute passes that turn hosts into instances and indirect draws, one pass for each view.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec3, Vec4};

use super::cluster::RUN;
use super::debris::Pool;
use super::ground::GroundTextures;
use super::hosts::Hosts;
use super::library::Library;
use crate::buffer::{Buffer, Usage, bind_group};
use crate::pipeline::storage_layout;

/// `GROUP` in garden.wgsl.
pub(crate) const GROUP: u32 = 64;
/// The size of `Header` in garden.wgsl.
pub(crate) const HEADER: u64 = 16;
/// The size of `Instance` in pose.wgsl.
pub(crate) const INSTANCE: usize = 64;

/// `TRAMPLERS` in garden.wgsl.
pub(crate) const TRAMPLERS: usize = 32;

/// `Cull` in garden.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct Cull {
    pub planes: [Vec4; 4],
    pub eye: Vec3,
    pub time: f32,
    pub wind: Vec3,
    pub now: u32,
    pub reach_scale: f32,
    pub pixel_scale: f32,
    pub is_parallel: u32,
    pub distance: f32,
    pub hosts: u32,
    pub batches: u32,
    pub draws: u32,
    pub first_instance: u32,
    pub run_capacity: u32,
    pub visible_capacity: u32,
    pub first_debris: u32,
    pub debris: u32,
    pub ground_origin: IVec2,
    pub ground_extent: UVec2,
    pub trampler_count: u32,
    pub tile_size: u32,
    pub cover_scale: f32,
    pub smallest: f32,
    pub subject: Vec3,
    pub everything: u32,
    pub to_sun: Vec3,
    pub fade_band: f32,
    pub view: u32,
    pub has_subject: u32,
    pub root_shade: f32,
    pub padding: u32,
    pub tramplers: [Vec4; TRAMPLERS],
}

/// `Visible` in garden.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Visible {
    pub host_and_size: u32,
    pub item: u32,
    pub batch: u32,
    pub rank: u32,
}

/// `Tally` in pose.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct Tally {
    pub plants: u32,
    pub debris: u32,
    pub dropped: u32,
    pub hosts: u32,
    pub used: u32,
    pub triangles: u32,
    pub other_triangles: u32,
}

/// Each stage's module, its entry point, and the bindings that it uses.
const STAGES: [(&str, &str, &[u32]); 6] = [
    (hemiola_shaders::CULL, "cull_hosts", &[0, 2, 3, 4, 8, 20]),
    (hemiola_shaders::CULL, "cull_clusters", &[0, 2, 3, 4, 5, 9, 10, 20]),
    (hemiola_shaders::CULL, "cull_plants", &[0, 1, 2, 3, 5, 6, 11, 12, 13, 20, 21]),
    (hemiola_shaders::CULL, "cull_debris", &[0, 5, 6, 7, 12, 13]),
    (hemiola_shaders::POSE, "plan", &[0, 9, 11, 14, 15, 16, 17, 18]),
    (hemiola_shaders::POSE, "pose", &[0, 2, 3, 5, 6, 7, 14, 15, 19, 20]),
];

/// What one view keeps until it is drawn. The lists are only on the way to that, so the views take turns with them.
pub(super) struct ViewOutput {
    /// One for each stage.
    bindings: Vec<wgpu::BindGroup>,
    uniform: Buffer,
    batches: Buffer,
    pub draw_arguments: Buffer,
    /// What vertices fetch their instance through, where an indirect draw cannot name its first instance.
    pub fetch_bindings: Option<wgpu::BindGroup>,
    /// Whether any of its plants may be fading.
    pub fades: bool,
}

pub(super) struct Culler {
    pipelines: [wgpu::ComputePipeline; 6],
    pub views: Vec<ViewOutput>,
    visible_capacity: u32,
    run_capacity: u32,
    host_list: Buffer,
    run_list: Buffer,
    pub visible_list: Buffer,
    pub tally: Buffer,
    pub instances: Buffer,
}

impl Culler {
    pub fn new(device: &wgpu::Device) -> Self {
        let pipelines = STAGES.map(|(source, entry, _)| {
            let (label, source) = (Some(entry), wgpu::ShaderSource::Wgsl(source.into()));
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: None,
                module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                entry_point: label,
                compilation_options: Default::default(),
                cache: None,
            })
        });
        let storage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        let list = |label| Buffer::new(device, label, storage | wgpu::BufferUsages::INDIRECT);
        Self {
            pipelines,
            views: Vec::new(),
            visible_capacity: 0,
            run_capacity: 0,
            host_list: list("hosts in view"),
            run_list: list("runs in view"),
            visible_list: list("plants in view"),
            tally: Buffer::new(device, "tally", storage),
            instances: Buffer::new(device, "plant instances", storage | wgpu::BufferUsages::VERTEX),
        }
    }

    /// Makes room for so many plants in all views together, but for no more than `limit`, and for the runs that they
    /// come from. Returns whether a buffer was replaced.
    pub fn reserve(&mut self, device: &wgpu::Device, hosts: &Hosts, plants: usize, limit: u32) -> bool {
        let limits = device.limits();
        let threads = limits.max_compute_workgroups_per_dimension.min(0xffff) * GROUP;
        let instances = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / INSTANCE as u64;
        // In steps of up to a quarter, so that a list that keeps growing is seldom replaced.
        let wanted = plants.next_multiple_of((plants.next_power_of_two() / 8).max(1)) as u64;
        let visible = wanted.min(limit.min(threads).into()).min(instances);
        // Most runs that are listed yield a plant, so they need no more room than the plants.
        let runs = (hosts.runs as u64).min(wanted.max(1 << 18)).min((threads / RUN).into());
        (self.visible_capacity, self.run_capacity) = (visible as u32, runs as u32);
        self.host_list.reserve(device, HEADER + 4 * hosts.table.len() as u64)
            | self.run_list.reserve(device, HEADER + 8 * runs)
            | self.visible_list.reserve(device, HEADER + size_of::<Visible>() as u64 * visible)
            | self.instances.reserve(device, INSTANCE as u64 * visible)
    }

    /// Makes the outputs and the bindings of one more view.
    pub fn add_view(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        inputs: (&Library, &Hosts, &Pool, &GroundTextures),
    ) {
        let ((library, hosts, debris, ground), storage) = (inputs, wgpu::BufferUsages::STORAGE);
        let uniform = Buffer::with_size(device, "cull", wgpu::BufferUsages::UNIFORM, size_of::<Cull>() as u64);
        let batches = Buffer::with_size(device, "batches", storage, 4 * (u64::from(library.batches) + 1));
        let mut draw_arguments = Buffer::new(device, "draws", storage | wgpu::BufferUsages::INDIRECT);
        draw_arguments.fill(device, queue, &library.draws.arguments);
        let buffer = |binding| match binding {
            0 => &uniform,
            1 => &hosts.records.buffer,
            2 => &hosts.hosts,
            3 => &hosts.joints,
            4 => &library.clusters,
            5 => &library.plants,
            6 => &library.varieties,
            7 => &debris.buffer,
            8 | 9 => &self.host_list,
            10 | 11 => &self.run_list,
            12 | 14 => &self.visible_list,
            13 | 15 => &batches,
            16 => &library.draws.batches,
            17 => &draw_arguments,
            18 => &self.tally,
            _ => &self.instances,
        };
        let resource = |binding| match binding {
            20 => wgpu::BindingResource::TextureView(&ground.surface),
            21 => wgpu::BindingResource::TextureView(&ground.density),
            _ => buffer(binding).raw.as_entire_binding(),
        };
        let groups = STAGES.iter().zip(&self.pipelines).map(|(&(_, label, used), pipeline)| {
            let entry = |&binding| wgpu::BindGroupEntry { binding, resource: resource(binding) };
            let (layout, entries) = (&pipeline.get_bind_group_layout(0), &used.iter().map(entry).collect::<Vec<_>>());
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some(label), layout, entries })
        });
        let bindings = groups.collect();
        let fetched = [&self.instances, &batches].map(|buffer| buffer.raw.as_entire_binding());
        let fetch_bindings = (!device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE))
            .then(|| bind_group(device, &storage_layout(device, fetched.len()), &fetched));
        self.views.push(ViewOutput { bindings, uniform, batches, draw_arguments, fetch_bindings, fades: false });
    }

    /// Records the pass of one view. Its instances follow those of the views before it.
    pub fn run(
        &mut self,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        cull: &Cull,
        timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'_>>,
    ) {
        let output = &mut self.views[cull.view as usize];
        output.fades = cull.fade_band > 0.0 || cull.has_subject != 0;
        let (visible_capacity, run_capacity) = (self.visible_capacity, self.run_capacity);
        output.uniform.write(queue, 0, &[Cull { visible_capacity, run_capacity, ..*cull }]);
        for list in [&self.host_list, &self.run_list, &self.visible_list] {
            encoder.clear_buffer(&list.raw, 0, Some(HEADER));
        }
        encoder.clear_buffer(&output.batches.raw, 0, None);
        if cull.view == 0 {
            encoder.clear_buffer(&self.tally.raw, 0, None);
        }

        enum Size<'a> {
            Threads(u32),
            List(&'a Buffer),
        }
        let sizes = [
            Size::Threads(cull.hosts),
            Size::List(&self.host_list),
            Size::List(&self.run_list),
            Size::Threads(cull.debris),
            Size::Threads(1),
            Size::List(&self.visible_list),
        ];
        let descriptor = wgpu::ComputePassDescriptor { label: Some("cull gardens"), timestamp_writes };
        let mut pass = encoder.begin_compute_pass(&descriptor);
        for ((pipeline, bindings), size) in self.pipelines.iter().zip(&output.bindings).zip(sizes) {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bindings, &[]);
            match size {
                Size::Threads(0) => {}
                Size::Threads(threads) => pass.dispatch_workgroups(threads.div_ceil(GROUP), 1, 1),
                Size::List(list) => pass.dispatch_workgroups_indirect(&list.raw, 0),
            }
        }
    }

    pub fn account(&mut self, usage: &mut Usage) {
        let Self { views, host_list, run_list, visible_list, tally, instances, .. } = self;
        let outputs =
            views.iter_mut().flat_map(|view| [&mut view.uniform, &mut view.batches, &mut view.draw_arguments]);
        for buffer in outputs.chain([host_list, run_list, visible_list, tally, instances]) {
            buffer.account(usage);
        }
    }
}
