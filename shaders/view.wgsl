// The view, and the light and air of each vertex.
//
// Light and fog are computed for each vertex: the meshes are faceted, and a software driver has few cycles
// to spend on a pixel.

const BLOBS: u32 = 6u;
const CASCADES: u32 = 4u;
// Mist thins by a factor of e over this many metres of height.
const MIST_DEPTH: f32 = 9.0;

struct View {
    view_projection: mat4x4f,
    // World space to each shadow map's texture coordinates and depth, finest first.
    cascades: array<mat4x4f, CASCADES>,
    // How far receivers are pushed along their normal in each cascade, in metres.
    shadow_offsets: vec4f,
    eye: vec3f,
    time: f32,
    to_sun: vec3f,
    fog_start: f32,
    sun_color: vec3f,
    // One over the distance from the fog's start to its end.
    fog_rate: f32,
    sky_light: vec3f,
    // One shadow-map texel, in texture coordinates.
    shadow_texel: f32,
    ground_light: vec3f,
    cascade_count: u32,
    horizon_color: vec3f,
    // 1 colours animals by the time since their last tick.
    staleness: f32,
    zenith_color: vec3f,
    // 0 leaves out the tone curve.
    exposure: f32,
    // How far the clouds have drifted, in metres.
    cloud_drift: vec2f,
    cloud_shadows: f32,
    mist: f32,
    mist_height: f32,
    root_shade: f32,
    // The bulk of the nearest hosts: centre and radius.
    blobs: array<vec4f, BLOBS>,
}

// Set for 8-bit targets that do not encode sRGB themselves.
override ENCODE_SRGB: bool = false;
override CUT_OUT: bool = false;
// Set for passes without a colour target. Not every driver drops the light that nothing reads.
override DEPTH_ONLY: bool = false;
// Set where there is mist or cloud shadow. A software driver pays for a branch even when it is not taken.
override WEATHER: bool = false;

@group(0) @binding(0) var<uniform> view: View;

struct Lit {
    @builtin(position) clip: vec4f,
    // All the light, less the parts below where the fragment stage needs those apart. Without a cut-out texture to
    // multiply them, the colours are already encoded for the target.
    @location(0) color: vec4f,
    @location(1) sun_and_u: vec4f,
    // From `shadow_place`.
    @location(2) shadow_and_v: vec4f,
    @location(3) fog: vec3f,
}

struct Surface {
    position: vec3f,
    // w is above 0 on two-sided surfaces, and says how much light shines through them.
    normal: vec4f,
    albedo: vec3f,
    uv: vec2f,
}

// Vertex colours are stored as square roots, which spends their 8 bits where the eye needs them.
fn albedo(stored: vec4f) -> vec3f {
    return stored.rgb * stored.rgb;
}

// Transforms are three rows, each with its translation last.
fn transform_point(rows: mat3x4f, point: vec3f) -> vec3f {
    return vec4f(point, 1.0) * rows;
}

// The inverse transpose up to a positive factor: right for uneven scales and for mirrors.
fn transform_normal(rows: mat3x4f, normal: vec4f) -> vec4f {
    let x = cross(rows[1].xyz, rows[2].xyz);
    let y = cross(rows[2].xyz, rows[0].xyz);
    let z = cross(rows[0].xyz, rows[1].xyz);
    let turned = vec3f(dot(x, normal.xyz), dot(y, normal.xyz), dot(z, normal.xyz));
    return vec4f(turned * sign(dot(rows[0].xyz, x)), normal.w);
}

// The sky's colour at the horizon, which is also what distant things fade to.
fn haze(direction: vec3f) -> vec3f {
    let towards_sun = max(dot(direction, view.to_sun), 0.0);
    return view.horizon_color + view.sun_color * (0.2 * towards_sun * towards_sun * towards_sun);
}

// Deepens the darkest shade and rolls the highlights off. `tone_curve` in view.rs is the same.
fn tone_curve(color: vec3f) -> vec3f {
    let exposed = color * view.exposure;
    let rise = exposed * (exposed + 0.05);
    // Not an `if`: lavapipe compiles a small shader again for every draw if it branches on a uniform.
    return select(1.05 * rise / (rise + 0.24 * exposed + 0.09), color, view.exposure == 0.0);
}

fn encode(light: vec3f) -> vec3f {
    let color = tone_curve(light);
    if !ENCODE_SRGB {
        return color;
    }
    // A least-squares fit of the sRGB curve in square roots, which cost far less than `pow`.
    let root = sqrt(max(color, vec3f(0.0)));
    let curve = 0.8166 * root + 0.3128 * sqrt(root) - 0.0497 * color - 0.0801;
    return select(curve, 12.92 * color, color < vec3f(0.0031308));
}

// A linear colour in the form that `Lit` holds it.
fn passed_on(color: vec3f) -> vec3f {
    if CUT_OUT {
        return color;
    }
    return encode(color);
}

// The share of the sun's light that the clouds let through.
fn under_clouds(position: vec3f) -> f32 {
    let at = (position.xz - view.to_sun.xz * (position.y / max(view.to_sun.y, 0.2)) - view.cloud_drift) / 70.0;
    return 1.0 - view.cloud_shadows * smoothstep(0.52, 0.68, 0.7 * noise(at) + 0.3 * noise(at * 2.7));
}

// The share of the ambient light that reaches a point beneath the nearest hosts.
fn under_hosts(position: vec3f) -> f32 {
    var open = 1.0;
    for (var index = 0u; index < BLOBS; index++) {
        let blob = view.blobs[index];
        let offset = (blob.xyz - position) / max(blob.w, 1e-6);
        open *= 1.0 - 0.7 * saturate(offset.y * 4.0) * (1.0 - smoothstep(0.3, 1.2, length(offset.xz)));
    }
    return open;
}

// The share of light that crosses the mist: its density, which falls with height, is integrated along the ray.
fn through_mist(position: vec3f, distance: f32) -> f32 {
    let heights = max((vec2f(view.eye.y, position.y) - view.mist_height) / MIST_DEPTH, vec2f(-1.0));
    let rise = max(abs(heights.y - heights.x), 1e-2);
    return exp(-view.mist * distance * exp(-min(heights.x, heights.y)) * (1.0 - exp(-rise)) / rise);
}

// What lies between a point and the eye, and between it and the sun.
struct Air {
    // From the eye.
    ray: vec3f,
    // The share of the point's light that reaches the eye, and the light that fog adds.
    clear: f32,
    fog: vec3f,
    // The share of the sun that the clouds let through.
    sun: f32,
}

fn air_at(position: vec3f) -> Air {
    let distance = length(position - view.eye);
    let ray = (position - view.eye) / max(distance, 1e-6);
    let depth = saturate((distance - view.fog_start) * view.fog_rate);
    var clear = 1.0 - depth * depth * depth * (3.0 - 2.0 * depth);
    var sun = 1.0;
    if WEATHER {
        sun = under_clouds(position);
        clear *= through_mist(position, distance);
    }
    return Air(ray, clear, haze(ray) * (1.0 - clear), sun);
}

// The share of the sun's light that a surface shows. It shines through thin leaves, most of all towards the eye.
// `facing` is the cosine between the sun and the normal, and `backlit` that between the sun and the eye's ray.
fn sunlit(facing: f32, translucency: f32, backlit: f32) -> f32 {
    return max(facing, translucency * max(0.15 - 0.5 * facing, 0.0)) + translucency * 0.5 * max(backlit, 0.0) * backlit;
}

// On a surface whose normal rises by so much.
fn ambient(upwards: f32) -> vec3f {
    return mix(view.ground_light, view.sky_light, upwards * 0.5 + 0.5);
}

fn light(surface: Surface) -> Lit {
    var lit: Lit;
    lit.clip = view.view_projection * vec4f(surface.position, 1.0);
    if CUT_OUT {
        lit.sun_and_u.w = surface.uv.x;
        lit.shadow_and_v.w = surface.uv.y;
    }
    if DEPTH_ONLY {
        return lit;
    }

    let air = air_at(surface.position);
    var normal = surface.normal.xyz * inverseSqrt(max(dot(surface.normal.xyz, surface.normal.xyz), 1e-30));
    // The back of a thin leaf gets the sky's light through it, so its normal never points down.
    let behind = surface.normal.w > 0.0 && dot(normal, air.ray) > 0.0;
    normal = select(normal, vec3f(-normal.x, abs(normal.y), -normal.z), behind);

    let facing = dot(normal, view.to_sun);
    var direct = air.sun * sunlit(facing, surface.normal.w, dot(air.ray, view.to_sun));
    if !PIXEL_SHADOWS {
        direct *= vertex_shadow(surface.position);
    }
    var in_shade = surface.albedo * air.clear * ambient(normal.y);
    if SHADOWS == CASCADED {
        in_shade *= under_hosts(surface.position);
    }
    if CUT_OUT {
        lit.fog = air.fog;
    } else {
        in_shade += air.fog;
    }
    lit.color = vec4f(passed_on(in_shade + surface.albedo * view.sun_color * (air.clear * direct)), 1.0);
    if PIXEL_SHADOWS {
        let dark = passed_on(in_shade);
        // A leaf that is lit from behind must not be pushed into its own shadow.
        let place = shadow_place(surface.position, select(normal, view.to_sun, facing < 0.0));
        lit.sun_and_u = vec4f(lit.color.rgb - dark, lit.sun_and_u.w);
        lit.shadow_and_v = vec4f(place, lit.shadow_and_v.w);
        lit.color = vec4f(dark, 1.0);
    }
    return lit;
}
