// The view, the light and the fragment stages that every surface shares.
//
// Light and fog are computed for each vertex: the meshes are faceted, and a software driver has few cycles
// to spend on a pixel.

const BLOBS: u32 = 6u;

struct View {
    view_projection: mat4x4f,
    // World space to shadow-map texture coordinates and depth.
    shadow_projection: mat4x4f,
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
    // How far receivers are pushed along their normal, in metres.
    shadow_offset: f32,
    horizon_color: vec3f,
    // 1 colours animals by the time since their last tick.
    staleness: f32,
    zenith_color: vec3f,
    unused: f32,
    // Spheres that darken the ground without a shadow map: centre and radius.
    blobs: array<vec4f, BLOBS>,
}

// Shadow-map samples a pixel: 0, 1 or 4.
override SHADOW_TAPS: u32 = 0u;
// Set for 8-bit targets that do not encode sRGB themselves.
override ENCODE_SRGB: bool = false;
override CUT_OUT: bool = false;
// Set for passes without a colour target. Not every driver drops the light that nothing reads.
override DEPTH_ONLY: bool = false;

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var shadow_map: texture_depth_2d;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;

// Alpha is remapped on upload so that the material's cut-off lies at one half.
@group(2) @binding(0) var cut_out_texture: texture_2d<f32>;
@group(2) @binding(1) var cut_out_sampler: sampler;

struct Lit {
    @builtin(position) clip: vec4f,
    // All the light, less the parts below where the fragment stage needs those apart. Without a cut-out texture to
    // multiply them, the colours are already encoded for the target.
    @location(0) color: vec4f,
    @location(1) sun_and_u: vec4f,
    @location(2) shadow_and_v: vec4f,
    @location(3) fog: vec3f,
}

struct Surface {
    position: vec3f,
    // w is 1 on two-sided surfaces.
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

fn encode(color: vec3f) -> vec3f {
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

    let ray = surface.position - view.eye;
    let distance = length(ray);
    var normal = surface.normal.xyz * inverseSqrt(max(dot(surface.normal.xyz, surface.normal.xyz), 1e-30));
    let two_sided = surface.normal.w > 0.5;
    normal = select(normal, -normal, two_sided && dot(normal, ray) > 0.0);

    let facing = dot(normal, view.to_sun);
    // Sunlight shines through thin leaves.
    let sunlit = max(facing, select(0.0, 0.15 - 0.5 * facing, two_sided));
    let depth = saturate((distance - view.fog_start) * view.fog_rate);
    let fog = depth * depth * (2.0 - depth);
    let clear = surface.albedo * (1.0 - fog);
    let ambient = clear * mix(view.ground_light, view.sky_light, normal.y * 0.5 + 0.5);
    let sun = clear * view.sun_color * sunlit;
    let fog_color = haze(ray / max(distance, 1e-6)) * fog;

    var in_shade = ambient;
    if CUT_OUT {
        lit.fog = fog_color;
    } else {
        in_shade += fog_color;
    }
    lit.color = vec4f(passed_on(in_shade + sun), 1.0);
    if SHADOW_TAPS != 0u {
        let dark = passed_on(in_shade);
        let in_map = view.shadow_projection * vec4f(surface.position + normal * view.shadow_offset, 1.0);
        lit.sun_and_u = vec4f(lit.color.rgb - dark, lit.sun_and_u.w);
        lit.shadow_and_v = vec4f(in_map.xyz, lit.shadow_and_v.w);
        lit.color = vec4f(dark, 1.0);
    }
    return lit;
}

fn shadow_tap(at: vec3f, x: f32, y: f32) -> f32 {
    return textureSampleCompareLevel(shadow_map, shadow_sampler, at.xy + vec2f(x, y) * view.shadow_texel, at.z);
}

fn shaded(lit: Lit) -> vec3f {
    if SHADOW_TAPS == 0u {
        return lit.color.rgb;
    }
    let at = lit.shadow_and_v.xyz;
    var open = 0.0;
    if SHADOW_TAPS == 1u {
        open = shadow_tap(at, 0.0, 0.0);
    } else {
        open = 0.25 * (shadow_tap(at, -0.3, 0.9) + shadow_tap(at, 0.9, 0.3) + shadow_tap(at, 0.3, -0.9)
            + shadow_tap(at, -0.9, -0.3));
    }
    // Shadows fade out towards the map's edge.
    let outside = saturate(max(abs(at.x - 0.5), abs(at.y - 0.5)) * 16.0 - 7.0);
    return lit.color.rgb + lit.sun_and_u.rgb * max(open, outside);
}

@fragment
fn plain(lit: Lit) -> @location(0) vec4f {
    return vec4f(shaded(lit), lit.color.a);
}

fn cut_out_texel(lit: Lit) -> vec4f {
    return textureSample(cut_out_texture, cut_out_sampler, vec2f(lit.sun_and_u.w, lit.shadow_and_v.w));
}

@fragment
fn cut_out(lit: Lit) -> @location(0) vec4f {
    let texel = cut_out_texel(lit);
    if texel.a < 0.5 {
        discard;
    }
    return vec4f(encode(shaded(lit) * texel.rgb + lit.fog), lit.color.a);
}

@fragment
fn cut_out_depth(lit: Lit) {
    if cut_out_texel(lit).a < 0.5 {
        discard;
    }
}
