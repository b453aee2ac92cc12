//! Checks that Rust and WGSL agree on every struct and constant that they share.

use std::mem::offset_of;

use hemiola_foliage::{FULL_SIZE, GardenRecord, Growth};
use hemiola_shaders::{CULL, PLANTS, POSE};
use wgpu::naga::{self, Expression, Literal, TypeInner};
use wgpu::util::DrawIndexedIndirectArgs;

use crate::Shadows;
use crate::garden::cluster::{COVER_EXTENT, Cluster, MOST_SWELL, MOST_WIDENING, Plant, RUN};
use crate::garden::cull::{Cull, GROUP, HEADER, INSTANCE, Tally, Visible};
use crate::garden::debris::{self, Debris};
use crate::garden::draw::{BATCHES_PER_LEVEL, State};
use crate::garden::hosts::{Form, Host};
use crate::garden::library::Variety;
use crate::garden::records::{LENGTHS_WORD, MASK_WORD, UNTOUCHED};
use crate::model::impostor::{BEARINGS, ELEVATION_STEP, ELEVATIONS};
use crate::model::levels::LEVELS;
use crate::view::ViewUniform;

/// A WGSL struct's size, and each member's name and offset.
fn layout(source: &str, name: &str) -> (usize, Vec<(String, usize)>) {
    let module = naga::front::wgsl::parse_str(source).unwrap();
    let (_, found) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap();
    let TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is not a struct") };
    (*span as usize, members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize)).collect())
}

fn constant(source: &str, name: &str) -> Literal {
    let module = naga::front::wgsl::parse_str(source).unwrap();
    let (_, found) = module.constants.iter().find(|(_, constant)| constant.name.as_deref() == Some(name)).unwrap();
    let Expression::Literal(value) = module.global_expressions[found.init] else { panic!("{name} is not a number") };
    value
}

macro_rules! assert_layout {
    ($source:expr, $wgsl:literal, $rust:ty: $($field:ident)+) => {
        let fields = vec![$((stringify!($field).to_owned(), offset_of!($rust, $field))),+];
        assert_eq!(layout($source, $wgsl), (size_of::<$rust>(), fields), $wgsl);
    };
}

#[test]
fn structs_have_the_same_fields_at_the_same_offsets() {
    assert_layout!(PLANTS, "View", ViewUniform: view_projection cascades shadow_offsets eye time to_sun fog_start
        sun_color fog_rate sky_light shadow_texel ground_light cascade_count horizon_color staleness zenith_color
        exposure cloud_drift cloud_shadows mist mist_height root_shade blobs);
    assert_layout!(CULL, "Cull", Cull: planes eye time wind now reach_scale pixel_scale is_parallel distance hosts
        batches draws first_instance run_capacity visible_capacity first_debris debris ground_origin ground_extent
        trampler_count tile_size cover_scale smallest subject everything to_sun fade_band view has_subject
        root_shade tramplers);
    assert_layout!(CULL, "Growth", Growth: sprout_interval grow_ms size_step);
    assert_layout!(CULL, "Host", Host: form first_joint column_and_row salt slope garden first_bone first_cluster
        first_small end_cluster);
    assert_layout!(CULL, "Cluster", Cluster: centre radius joints first_plant plants reach extent);
    assert_layout!(CULL, "Plant", Plant: root extent scale reach rotation joints weights id variety);
    assert_layout!(CULL, "Variety", Variety: ends first_batch last_mesh fades sway girth growth kind first_id
        draw_distance tint color lean);
    assert_layout!(CULL, "Debris", Debris: rows time ground plant size_and_bearing);
    assert_layout!(CULL, "Visible", Visible: host_and_size item batch rank);
    assert_layout!(POSE, "Tally", Tally: plants debris dropped hosts used triangles other_triangles);
    assert_layout!(POSE, "Draw", DrawIndexedIndirectArgs: index_count instance_count first_index base_vertex
        first_instance);
    assert_eq!(layout(POSE, "Instance").0, INSTANCE);
    assert_eq!([layout(CULL, "Header").0, layout(CULL, "FilledHeader").0], [HEADER as usize; 2]);
}

#[test]
fn constants_have_the_same_values() {
    for (name, value) in [
        ("GROUP", GROUP),
        ("RUN", RUN),
        ("FULL_SIZE", FULL_SIZE.into()),
        ("SPROUTS_WORD", offset_of!(GardenRecord, sprouts) as u32 / 4),
        ("LENGTHS_WORD", LENGTHS_WORD as u32),
        ("MASK_WORD", MASK_WORD as u32),
        ("UNTOUCHED", UNTOUCHED),
        ("LEVELS", LEVELS as u32),
        ("BATCHES_PER_LEVEL", BATCHES_PER_LEVEL),
        ("FADING", State::Fading as u32),
        ("FALLING", State::Falling as u32),
        ("POSED", Form::Posed as u32),
        ("TILE", Form::Tile as u32),
    ] {
        assert_eq!(constant(CULL, name), Literal::U32(value), "{name}");
    }
    for (name, value) in [("MOST_SWELL", MOST_SWELL), ("MOST_WIDENING", MOST_WIDENING), ("COVER_EXTENT", COVER_EXTENT)]
    {
        assert_eq!(constant(CULL, name), Literal::F32(value), "{name}");
    }
    for (name, value) in
        [("BEARINGS", BEARINGS as f32), ("ELEVATIONS", ELEVATIONS as f32), ("ELEVATION_STEP", ELEVATION_STEP)]
    {
        assert_eq!(constant(PLANTS, name), Literal::F32(value), "{name}");
    }
    for (name, value) in [("BLOBS_ONLY", Shadows::Blobs), ("ONE_MAP", Shadows::Hosts), ("CASCADED", Shadows::All)] {
        assert_eq!(constant(PLANTS, name), Literal::U32(value as u32), "{name}");
    }
    assert_eq!([CULL, PLANTS].map(|source| constant(source, "DEBRIS_SECONDS")), [Literal::F32(debris::SECONDS); 2]);
}
