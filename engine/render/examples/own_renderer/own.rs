//! The user's own drawing: a terrain, and a ribbon above it.

use glam::{Mat4, UVec2, Vec2, Vec3};
use hemiola_foliage::Ground;
use wgpu::util::DeviceExt;

use crate::{COLOR, DEPTH, SAMPLES};

/// The terrain's mesh has at most this many cells a side.
const CELLS: u32 = 512;

/// Records the draws of both into a pass.
pub fn draw(
    device: &wgpu::Device,
    pass: &mut wgpu::RenderPass,
    view_projection: Mat4,
    joints: &[Mat4],
    ground: &Ground,
) {
    let buffer =
        |usage, contents| device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
    let (matrices, vertices) = ([&[view_projection], joints].concat(), terrain(ground));
    let scene = buffer(wgpu::BufferUsages::UNIFORM, bytemuck::cast_slice(&matrices));
    let land = buffer(wgpu::BufferUsages::VERTEX, bytemuck::cast_slice(&vertices));
    let layout = wgpu::VertexBufferLayout {
        array_stride: size_of::<[Vec3; 2]>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
    };
    let ribbon = pipeline(device, ["ribbon", "soil"], wgpu::PrimitiveTopology::TriangleStrip, &[]);
    let turf = pipeline(device, ["land", "turf"], wgpu::PrimitiveTopology::TriangleList, &[Some(layout)]);
    pass.set_vertex_buffer(0, land.slice(..));
    for (pipeline, count) in [(ribbon, 2 * joints.len()), (turf, vertices.len())] {
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: scene.as_entire_binding() }];
        let layout = &pipeline.get_bind_group_layout(0);
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(
            0,
            &device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
            &[],
        );
        pass.draw(0..count as u32, 0..1);
    }
}

/// A position and a lit colour for each corner of each triangle. Cells are split as the ground's are.
fn terrain(ground: &Ground) -> Vec<[Vec3; 2]> {
    let ([low, high], cells) = (ground.corners(), (UVec2::from(ground.samples()) - 1).min(UVec2::splat(CELLS)));
    let corner = |sample: UVec2| {
        let at = low + (high - low) * sample.as_vec2() / cells.as_vec2();
        let rise = |step: Vec2| ground.height(at + step / 2.0) - ground.height(at - step / 2.0);
        let light =
            0.4 + 0.8 * Vec3::new(-rise(Vec2::X), 1.0, -rise(Vec2::Y)).normalize().dot(Vec3::new(0.5, 0.7, 0.5));
        [Vec3::new(at.x, ground.height(at), at.y), ground.color(at).unwrap_or(Vec3::splat(0.2)) * light]
    };
    let steps = [UVec2::ZERO, UVec2::Y, UVec2::ONE, UVec2::ZERO, UVec2::ONE, UVec2::X];
    let cells = (0..cells.y).flat_map(|z| (0..cells.x).map(move |x| UVec2::new(x, z)));
    cells.flat_map(|cell| steps.map(|step| corner(cell + step))).collect()
}

fn pipeline(
    device: &wgpu::Device,
    [vertex, fragment]: [&str; 2],
    topology: wgpu::PrimitiveTopology,
    buffers: &[Option<wgpu::VertexBufferLayout>],
) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("own.wgsl"));
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: Default::default(),
            buffers,
        },
        primitive: wgpu::PrimitiveState { topology, ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState { count: SAMPLES, ..Default::default() },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(fragment),
            compilation_options: Default::default(),
            targets: &[Some(COLOR.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
