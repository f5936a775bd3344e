// A path tracer. A frame adds one path to one pixel of each 2x2 block, so that the camera stays quick to move.

@group(1) @binding(0) var world: acceleration_structure;
// For each vertex of the knot, a position and a normal.
@group(1) @binding(1) var<storage> vertices: array<array<f32, 6>>;
@group(1) @binding(2) var<storage> indices: array<u32>;
@group(1) @binding(3) var film: texture_storage_2d<rgba32float, read_write>;
// The frames before this one since the camera moved.
var<immediate> frames: u32;

const RAYS = 8;
const NEAR = 0.002;
const FAR = 500.0;
const APERTURE = 0.035;
// The most light that one path counts for. It dims the caustics a little, and they settle far sooner.
const BRIGHTEST = vec3f(9, 8, 6.5);
// A round lamp in the sky: its direction, its angular radius, and the light that it gives a white surface which faces it.
const LAMP = vec3f(-0.6, 0.64, -0.48);
const LAMP_RADIUS = 0.2;
const LAMP_LIGHT = vec3f(1.25, 1.05, 0.8);

// What a surface makes of a ray.
struct Bounce {
    // Zero if the ray left the scene.
    distance: f32,
    tint: vec3f,
    // The next ray's direction, or the normal of a matte surface.
    direction: vec3f,
    is_matte: u32,
    seed: u32,
}
var<ray_payload> sent: Bounce;
var<incoming_ray_payload> bounce: Bounce;
var<private> seed: u32;

fn random() -> f32 {
    seed = seed * 1664525 + 1013904223;
    return f32(((seed ^ (seed >> 16)) * 0x45d9f3b) >> 8) / 16777216;
}

fn on_circle() -> vec2f {
    let angle = TAU * (random() - 0.5);
    return vec2f(cos(angle), sin(angle));
}

fn on_sphere() -> vec3f {
    let height = 2 * random() - 1;
    return vec3f(sqrt(1 - height * height) * on_circle(), height);
}

fn in_disc(axis: vec3f) -> vec3f {
    let side = normalize(cross(axis, vec3f(0, 1, 0)));
    return mat2x3f(side, cross(side, axis)) * on_circle() * sqrt(random());
}

fn sky(direction: vec3f) -> vec3f {
    let glow = pow(0.5 + 0.5 * dot(direction, LAMP), 4);
    let window = smoothstep(0.8, 0.85, dot(direction, vec3f(0.64, 0.48, 0.6)));
    return mix(vec3f(0.2, 0.19, 0.2), vec3f(0.05, 0.1, 0.22), sqrt(saturate(direction.y)))
        + glow * vec3f(0.3, 0.2, 0.1) + window * vec3f(1.1, 1.2, 1.4);
}

fn trace(origin: vec3f, direction: vec3f, flags: u32) -> Bounce {
    sent.distance = FAR;
    sent.seed = seed;
    traceRay(world, RayDesc(flags, 255, NEAR, FAR, origin, direction), &sent);
    seed = sent.seed;
    return sent;
}

fn light_along(start: vec3f, heading: vec3f) -> vec3f {
    var origin = start;
    var direction = heading;
    var light = vec3f();
    var share = vec3f(1);
    var sees_lamp = true;
    for (var ray = 0; ray < RAYS; ray++) {
        let hit = trace(origin, direction, 0);
        if hit.distance == 0 {
            let is_lamp = sees_lamp && dot(direction, LAMP) > cos(LAMP_RADIUS);
            return light + share * select(sky(direction), LAMP_LIGHT / (LAMP_RADIUS * LAMP_RADIUS), is_lamp);
        }
        origin += direction * hit.distance;
        share *= hit.tint;
        direction = hit.direction;
        // A matte surface looks for the lamp itself, so its next ray must not count it again.
        sees_lamp = hit.is_matte == 0;
        if !sees_lamp {
            let to_lamp = normalize(LAMP + in_disc(LAMP) * LAMP_RADIUS);
            let facing = dot(hit.direction, to_lamp);
            let any_blocker = RAY_FLAG_TERMINATE_ON_FIRST_HIT | RAY_FLAG_SKIP_CLOSEST_HIT_SHADER;
            if facing > 0 && trace(origin, to_lamp, any_blocker).distance == 0 { light += share * LAMP_LIGHT * facing; }
            direction = normalize(hit.direction + 0.999 * on_sphere());
        }
    }
    return light;
}

@ray_generation fn follow(@builtin(ray_invocation_id) block: vec3u) {
    let pixel = 2 * block.xy + vec2u(frames & 1, (frames >> 1) & 1);
    let size = textureDimensions(film);
    if any(pixel >= size) { return; }
    seed = (pixel.x + (pixel.y << 14)) * 0x9e3779b9 + frames * 0x85ebca77;
    seed = (seed ^ (seed >> 15)) * 0x2c1b3c6d;
    let at = (vec2f(pixel) + vec2f(random(), random())) / vec2f(size) * 2 - 1;
    let focus = view.rays * vec3f(at.x, -at.y, 1) * -dot(view.eye, view.rays[2]) * 0.9;
    let lens = in_disc(view.rays[2]) * APERTURE * min(length(view.eye) / 6, 1);
    let light = min(light_along(view.eye + lens, normalize(focus - lens)), BRIGHTEST);
    let paths = f32(frames / 4 + 1);
    textureStore(film, pixel, select(mix(textureLoad(film, pixel), light.rgbb, 1 / paths), light.rgbb, frames < 4));
}

// A pixel that has no path yet shows the first of its block.
@fragment fn develop(ray: Ray) -> @location(0) vec4f {
    let pixel = vec2u(ray.clip.xy);
    let turn = (pixel.x & 1) + 2 * (pixel.y & 1);
    return vec4f(display(textureLoad(film, select(pixel & vec2u(~1u), pixel, turn <= frames)).rgb), 1);
}

@miss @incoming_payload(bounce) fn escape() {
    bounce.distance = 0;
}

struct Hit {
    @builtin(ray_t_current_max) distance: f32,
    @builtin(world_ray_direction) direction: vec3f,
    @builtin(object_ray_origin) own_origin: vec3f,
    @builtin(object_ray_direction) own_direction: vec3f,
    @builtin(instance_custom_data) color: u32,
}

// Starts a closest-hit shader, and gives the point in the object's space, which on a ball is its normal.
fn arrive(hit: Hit) -> vec3f {
    seed = bounce.seed;
    let color = unpack4x8unorm(hit.color).bgr;
    bounce.tint = color * color;
    return hit.own_origin + hit.own_direction * hit.distance;
}

fn leave(hit: Hit, direction: vec3f, is_matte: bool) {
    bounce = Bounce(hit.distance, bounce.tint, normalize(direction), u32(is_matte), seed);
}

// Schlick's share of light that glass or varnish mirrors.
fn mirrored(cosine: f32) -> f32 {
    return 0.04 + 0.96 * pow(max(1 - cosine, 0.001), 5);
}

fn mirror(hit: Hit, normal: vec3f, roughness: f32) {
    let direction = reflect(hit.direction, normal) + roughness * on_sphere();
    leave(hit, direction - 2 * min(dot(direction, normal), 0) * normal, false);
}

fn varnish(hit: Hit, normal: vec3f, roughness: f32) {
    if random() < mirrored(-dot(hit.direction, normal)) {
        bounce.tint = vec3f(1);
        mirror(hit, normal, roughness);
    } else {
        leave(hit, normal, true);
    }
}

@closest_hit @incoming_payload(bounce) fn tiles(hit: Hit, @builtin(world_ray_origin) origin: vec3f) {
    arrive(hit);
    let tile = vec2i(floor((origin + hit.direction * hit.distance).xz));
    bounce.tint *= select(vec3f(0.75), vec3f(0.12, 0.17, 0.22), ((tile.x ^ tile.y) & 1) == 0);
    varnish(hit, vec3f(0, 1, 0), 0.05);
}

fn knot_normal(corner: u32) -> vec3f {
    let vertex = &vertices[indices[corner]];
    return vec3f(vertex[3], vertex[4], vertex[5]);
}

@closest_hit @incoming_payload(bounce) fn knot(
    hit: Hit,
    @builtin(primitive_index) triangle: u32,
    @builtin(hit_barycentrics) weights: vec2f,
    @builtin(object_to_world) to_world: mat4x3f,
) {
    arrive(hit);
    let normals = mat3x3f(knot_normal(3 * triangle), knot_normal(3 * triangle + 1), knot_normal(3 * triangle + 2));
    mirror(hit, normalize(to_world * vec4f(normals * vec3f(1 - weights.x - weights.y, weights), 0)), 0.12);
}

@closest_hit @incoming_payload(bounce) fn paint(hit: Hit) {
    varnish(hit, normalize(arrive(hit)), 0);
}

@closest_hit @incoming_payload(bounce) fn metal(hit: Hit) {
    mirror(hit, normalize(arrive(hit)), 0.01);
}

@closest_hit @incoming_payload(bounce) fn glass(hit: Hit) {
    let outward = normalize(arrive(hit));
    let enters = dot(hit.direction, outward) < 0;
    let normal = select(-outward, outward, enters);
    let bent = refract(hit.direction, normal, select(1.5, 1 / 1.5, enters));
    let is_mirrored = random() < mirrored(-dot(select(bent, hit.direction, enters), normal));
    bounce.tint = select(sqrt(bounce.tint), vec3f(1), enters);
    leave(hit, select(bent, reflect(hit.direction, normal), is_mirrored), false);
}
