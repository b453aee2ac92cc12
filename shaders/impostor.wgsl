// Far plants, as cards that show a picture from impostor.rs. The pictures hold normals and depths, so the light is live.

const BEARINGS: f32 = 8.0;
const ELEVATIONS: f32 = 4.0;
const ELEVATION_STEP: f32 = 0.44;

// The normal's x and y on the card, the depth, and the share of the texel that is covered.
@group(2) @binding(2) var impostor_surfaces: texture_2d<f32>;

struct Card {
    @builtin(position) clip: vec4f,
    @location(0) position_and_u: vec4f,
    // From the card to what has a depth of 1.
    @location(1) deep_and_v: vec4f,
    // The share of the light that reaches the eye, with the plant's tint.
    @location(2) tint_and_fade: vec4f,
    // On the card's axes. Last is how far up the plant the card is here.
    @location(3) to_sun_and_height: vec4f,
    // On the card's axes. Last is how far up the plant a depth of 1 leads.
    @location(4) up_and_rise: vec4f,
    @location(5) fog: vec3f,
    // The share of the sun that clouds let through, the plant's translucency, and how much it is lit from behind.
    @location(6) sunlight: vec3f,
}

// A vector of the world in the space of an instance, up to a positive factor.
fn into_plant(rows: mat3x4f, vector: vec3f) -> vec3f {
    let adjugate = mat3x3f(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    let turned = adjugate * vector * sign(dot(rows[0].xyz, adjugate[0]));
    return turned * inverseSqrt(max(dot(turned, turned), 1e-30));
}

// The way from a point to the viewer, in a perspective or a parallel projection.
fn to_viewer(position: vec3f) -> vec3f {
    let rows = transpose(view.view_projection);
    return select(view.eye - position, cross(rows[0].xyz, rows[1].xyz), all(rows[3].xyz == vec3f(0.0)));
}

// A corner's position holds the radius and the half height of the cylinder around the plant, with the corner's signs.
fn card(vertex: Vertex, centre: vec3f, instance: Instance) -> Card {
    let rows = mat3x4f(instance.row_x, instance.row_y, instance.row_z);
    let motion = unpack(instance.motion);
    let front = into_plant(rows, normalize(to_viewer(transform_point(rows, centre))));
    let right = normalize(vec3f(front.z + 1e-6, 0.0, -front.x));
    let axes = mat3x3f(right, cross(front, right), front);

    let bearing = round(atan2(-right.z, right.x) / TAU * BEARINGS);
    let row = min(round(asin(saturate(front.y)) / ELEVATION_STEP), ELEVATIONS - 1.0);
    let uv = (vec2f((bearing + BEARINGS) % BEARINGS, row) + vertex.uv) / vec2f(BEARINGS, ELEVATIONS);
    let half = abs(vertex.position.xy);
    let half_height = dot(half, circle(row * ELEVATION_STEP / TAU));
    let local = centre + right * vertex.position.x + axes[1] * (half_height * sign(vertex.position.y));
    let top = max(centre.y + half.y, 0.5 * half.x);
    let position = transform_point(rows, local) + motion.bend * saturate(local.y / top);

    var card: Card;
    card.clip = view.view_projection * vec4f(position, 1.0);
    card.position_and_u.w = uv.x;
    card.deep_and_v.w = uv.y;
    card.tint_and_fade.w = motion.fade;
    if DEPTH_ONLY {
        return card;
    }
    let air = air_at(position);
    let radius = length(half);
    let deep = vec4f(front * radius, 0.0) * rows;
    // What casts the plant's shadow is only nearly its shape.
    card.position_and_u = vec4f(position + view.to_sun * (0.1 * length(deep)), uv.x);
    card.deep_and_v = vec4f(deep, uv.y);
    card.tint_and_fade = vec4f(motion.tint * air.clear, motion.fade);
    card.to_sun_and_height = vec4f(into_plant(rows, view.to_sun) * axes, local.y / top);
    card.up_and_rise = vec4f(into_plant(rows, vec3f(0.0, 1.0, 0.0)) * axes, front.y * radius / top);
    card.fog = air.fog;
    card.sunlight = vec3f(air.sun, vertex.normal.w, dot(air.ray, view.to_sun));
    return card;
}

@vertex
fn impostor(vertex: Vertex, @location(4) centre: vec3f, instance: Instance) -> Card {
    return card(vertex, centre, instance);
}

@vertex
fn impostor_fetched(
    vertex: Vertex,
    @location(4) centre: vec3f,
    @location(5) batch: u32,
    @builtin(instance_index) index: u32,
) -> Card {
    return card(vertex, centre, fetch(batch, index));
}

@fragment
fn impostor_color(card: Card) -> @location(0) vec4f {
    let uv = vec2f(card.position_and_u.w, card.deep_and_v.w);
    let texel = textureSample(cut_out_texture, cut_out_sampler, uv);
    let stored = textureSample(impostor_surfaces, cut_out_sampler, uv);
    let coverage = select(step(0.5, texel.a), stored.a, MULTISAMPLED);
    if coverage < 0.1 || faded(card.clip, card.tint_and_fade.a) {
        discard;
    }
    let surface = stored.xyz * 2.0 - 1.0;
    let normal = vec3f(surface.xy, sqrt(saturate(1.0 - dot(surface.xy, surface.xy))));
    var sun = card.sunlight.x * sunlit(dot(normal, card.to_sun_and_height.xyz), card.sunlight.y, card.sunlight.z);
    if SHADOWS == CASCADED {
        sun *= one_tap(in_cascades(card.position_and_u.xyz + card.deep_and_v.xyz * surface.z, view.to_sun));
    }
    let light = ambient(dot(normal, card.up_and_rise.xyz)) + view.sun_color * sun;
    let height = card.to_sun_and_height.w + card.up_and_rise.w * surface.z;
    return vec4f(encode(albedo(texel) * card.tint_and_fade.rgb * light * among_stems(height) + card.fog), coverage);
}

@fragment
fn impostor_depth(card: Card) {
    let texel = textureSample(cut_out_texture, cut_out_sampler, vec2f(card.position_and_u.w, card.deep_and_v.w));
    if texel.a < 0.5 || faded(card.clip, card.tint_and_fade.a) {
        discard;
    }
}
