//! Levels that are valid glTF, but whose plants are probably not what the designer sees.

use std::collections::{BTreeMap, HashMap};

use glam::{Vec3, Vec3Swizzles};
use hemiola_foliage::{Bounds, Host, Mesh};

use crate::Doubt;
use crate::error::{Result, quoted};
use crate::layout::{Layout, Placement};
use crate::names::{base_name, is_default_name};
use crate::reading::Reading;
use crate::roots::max_gap;

/// A mesh with this many separate pieces on the host's skin, spread over much of it, is a scatter.
const SCATTER_PIECES: usize = 10;

/// `skinned` are the placements whose mesh has a skin.
pub(super) fn check(layout: &Layout, skinned: &[usize], reading: &mut Reading) -> Result<()> {
    warn_of_default_names(layout, reading);
    let mut uses = vec![0; layout.meshes.len()];
    layout.placements.iter().for_each(|placement| uses[placement.mesh as usize] += 1);
    let is_unique = |placement: &&Placement| uses[placement.mesh as usize] == 1;
    let Some(host) = &layout.host else {
        let mut skinned = skinned.iter().map(|&index| &layout.placements[index]);
        let Some(first) = skinned.clone().next() else { return Ok(()) };
        let advice = "name the host's node `host`, or use --host";
        if let Some(creature) = skinned.find(|placement| is_unique(placement) && carries_the_others(layout, placement))
        {
            let place = layout.describe(creature.place);
            reading.doubt(Doubt::NoHost, || {
                format!("it has no host, but plants stand on the skinned {place}; {advice}")
            })?;
        }
        let place = layout.describe(first.place);
        reading.warn(format!("there is no host, so {place} is a plant and loses its skeleton; {advice}"));
        return Ok(());
    };
    let gap = max_gap(host, reading.options);
    for placement in layout.placements.iter().filter(is_unique) {
        if is_a_scatter(&layout.meshes[placement.mesh as usize], placement, host, gap) {
            reading.doubt(Doubt::Merged, || {
                let advice = "in Blender, remove its Realize Instances node, or separate it by loose parts";
                format!("{} is many plants merged into one mesh; {advice}", layout.describe(placement.place))
            })?;
        }
    }
    Ok(())
}

/// `Cube.001` and `Cube.002` may be a fern and an oak, which their names would make one kind.
fn warn_of_default_names(layout: &Layout, reading: &mut Reading) {
    let mut first = BTreeMap::new();
    for placement in layout.placements.iter().filter(|placement| placement.kind.is_none()) {
        let name = base_name(&layout.meshes[placement.mesh as usize].name);
        if *first.entry(name).or_insert(placement.mesh) != placement.mesh
            && reading.options.kinds.is_empty()
            && is_default_name(name)
        {
            let advice = "rename them, give them a `resource` property, or use --kind";
            return reading
                .warn(format!("different meshes are one kind, as they are all named {}; {advice}", quoted(name)));
        }
    }
}

/// Whether most other roots are on the upper part of this one. Grass beneath a rigged tree is at its foot.
fn carries_the_others(layout: &Layout, carrier: &Placement) -> bool {
    let bounds = layout.meshes[carrier.mesh as usize].bounds();
    let (slack, to_own) = (bounds.size() * 0.05 + 1e-3, carrier.transform.matrix().inverse());
    let (low, high) = (bounds.min - slack + Vec3::Y * bounds.size().y * 0.25, bounds.max + slack);
    let others = layout.placements.iter().filter(|other| other.mesh != carrier.mesh).take(1000);
    let is_on = |other: &&Placement| {
        let root = to_own.transform_point3(other.transform.translation);
        root.cmpge(low).all() && root.cmple(high).all()
    };
    others.clone().filter(is_on).count() * 2 > others.count()
}

/// Blender exports a scatter with realised instances as one mesh that covers the host.
fn is_a_scatter(mesh: &Mesh, placement: &Placement, host: &Host, gap: f32) -> bool {
    let covers = |size: Vec3| size.xz().max_element() > host.bounds().size().xz().min_element() * 0.25;
    if !covers((mesh.bounds().size() * placement.transform.scale).abs()) {
        return false;
    }
    let matrix = placement.transform.matrix();
    let feet = feet(mesh).into_iter().map(|foot| matrix.transform_point3(foot));
    let rooted: Vec<Vec3> = feet.filter(|&foot| host.nearest(foot).point.distance(foot) <= gap).collect();
    let spread = Bounds::around(rooted.iter().copied()).size().xz();
    rooted.len() >= SCATTER_PIECES && spread.cmpgt(host.bounds().size().xz() * 0.4).all()
}

/// The lowest point of each connected piece.
fn feet(mesh: &Mesh) -> Vec<Vec3> {
    fn find(links: &mut [usize], mut vertex: usize) -> usize {
        while links[vertex] != vertex {
            links[vertex] = links[links[vertex]];
            vertex = links[vertex];
        }
        vertex
    }
    // Flat shading splits vertices that are one point.
    let mut points = HashMap::new();
    let same_point =
        |(vertex, position): (usize, &Vec3)| *points.entry(position.to_array().map(f32::to_bits)).or_insert(vertex);
    let mut links: Vec<usize> = mesh.positions.iter().enumerate().map(same_point).collect();
    for [a, b, c] in mesh.triangles() {
        for other in [b, c] {
            let (one, other) = (find(&mut links, a), find(&mut links, other));
            let (lower, higher) =
                if mesh.positions[one].y <= mesh.positions[other].y { (one, other) } else { (other, one) };
            links[higher] = lower;
        }
    }
    (0..links.len()).filter(|&vertex| links[vertex] == vertex).map(|vertex| mesh.positions[vertex]).collect()
}
