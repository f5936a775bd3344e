// Polished things over a marble floor.

struct Thing { to_world: mat4x4f, albedo: vec3f, metallic: f32, roughness: vec4f }
var<immediate> thing: Thing;
@group(2) @binding(0) var marble: texture_2d<f32>;
@group(2) @binding(1) var trilinear: sampler;

const REPEATS_PER_UNIT = 0.3;

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    @location(2) shadow: vec3f,
}

@vertex fn caster(@location(0) position: vec3f) -> @builtin(position) vec4f {
    return sun.to_clip * (thing.to_world * vec4f(position, 1));
}

@vertex fn place(@location(0) position: vec3f, @location(1) normal: vec3f) -> Point {
    let world = thing.to_world * vec4f(position, 1);
    let turned = normalize((thing.to_world * vec4f(normal, 0)).xyz);
    return Point(view.to_clip * world, world.xyz, turned, shadow_coordinates(world.xyz, turned));
}

// The two tones of the floor along a reflected ray, blurred with distance and roughness.
fn mirrored_floor(start: vec3f, direction: vec3f, roughness: f32) -> vec3f {
    let reach = start.y / max(-direction.y, 0.02);
    let wave = abs(fract((start.xz + direction.xz * reach) * REPEATS_PER_UNIT + 0.25) - 0.5) - 0.25;
    let edges = clamp(wave / (0.005 + reach * (0.006 * reach + 0.3 * roughness * roughness)), vec2f(-1), vec2f(1));
    return mix(vec3f(0.04, 0.08, 0.09), vec3f(0.6, 0.52, 0.44), 0.5 + 0.5 * edges.x * edges.y);
}

@fragment fn solid(point: Point) -> @location(0) vec4f {
    let normal = normalize(point.normal);
    // What faces the floor from close by sees little of the sky.
    let occlusion = saturate(0.7 + 0.3 * normal.y + 0.25 * point.world.y);
    let surface = Surface(thing.albedo, thing.metallic, normal, thing.roughness.x, occlusion);
    let to_eye = normalize(view.eye - point.world);
    let below = mirrored_floor(point.world, reflect(-to_eye, normal), thing.roughness.x);
    return vec4f(display(shade(surface, to_eye, sunlit(point.shadow), below)), 1);
}

@fragment fn ground(point: Point) -> @location(0) vec4f {
    let albedo = textureSample(marble, trilinear, point.world.xz * REPEATS_PER_UNIT).rgb;
    let surface = Surface(albedo, 0, vec3f(0, 1, 0), 0.35, 1);
    let light = shade(surface, normalize(view.eye - point.world), sunlit(point.shadow), HORIZON);
    let clear = 1 - saturate((dot(point.world.xz, point.world.xz) - 30) / 900);
    return vec4f(display(mix(HORIZON, light, clear * clear * clear)), 1);
}
