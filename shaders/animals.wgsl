// Small animals, moved on from their last tick and animated without a skeleton.

// An animal that has not ticked for this many seconds waits where it is.
const LONGEST_EXTRAPOLATION: f32 = 2.0;

// The ages in seconds that are green and red.
const FRESH: f32 = 0.01;
const STALE: f32 = 1.0;

// From green through yellow to red, on a logarithmic scale.
fn staleness_color(age: f32) -> vec3f {
    let level = saturate(log2(max(age, 1e-6) / FRESH) / log2(STALE / FRESH));
    return vec3f(saturate(2.0 * level), saturate(2.0 - 2.0 * level), 0.02);
}

@vertex
fn animal(
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    @location(2) color: vec4f,
    @location(3) uv: vec2f,
    // How far the gait swings this vertex, and with what delay in cycles.
    @location(4) swing: vec4f,
    // Cycles a second, the height of a hop, and how much of the gait remains at rest.
    @location(5) rhythm: vec3f,
    @location(8) place_and_time: vec4f,
    @location(9) velocity: vec3f,
    // The heading's x and z when at rest, and two numbers that tell individuals apart.
    @location(10) traits: vec4f,
) -> Lit {
    let age = view.time - place_and_time.w;
    let place = place_and_time.xyz + velocity * clamp(age, -LONGEST_EXTRAPOLATION, LONGEST_EXTRAPOLATION);

    let speed = length(velocity.xz);
    let heading = normalize(velocity.xz + traits.xy * 0.01 + vec2f(0.0, 1e-5));
    let forward = normalize(vec3f(heading.x, clamp(velocity.y / (speed + 1.0), -0.6, 0.6), heading.y));
    let side = vec3f(heading.y, 0.0, -heading.x);
    let basis = mat3x3f(side, cross(forward, side), forward);

    let wave = circle(view.time * rhythm.x + traits.z * 0.5 + swing.w).x;
    let effort = max(saturate(speed * 2.0), rhythm.z);
    let local = position + (swing.xyz * wave + vec3f(0.0, rhythm.y * abs(wave), 0.0)) * effort;

    let coat = albedo(color) * (1.0 + 0.15 * traits.w);
    let world = place + basis * local * (1.0 + 0.12 * traits.z);
    var lit = light(Surface(world, vec4f(basis * normal.xyz, normal.w), coat, uv));
    lit.color = vec4f(mix(lit.color.rgb, passed_on(staleness_color(age)), view.staleness), 1.0);
    lit.sun_and_u *= vec4f(vec3f(1.0 - view.staleness), 1.0);
    return lit;
}
