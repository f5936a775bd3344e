// Lights a glTF surface by the environment and the file's own lights.

override is_masked = false;
override is_blended = false;

const GRAIN_TAPS = 12;

struct Light {
    position: vec3f,
    inverse_range: f32,
    direction: vec3f,
    is_directional: u32,
    color: vec3f,
    cone_scale: f32,
    cone_offset: f32,
}
@group(1) @binding(0) var environment: texture_cube<f32>;
@group(1) @binding(1) var table: texture_2d<f32>;
@group(1) @binding(2) var smooth_sampler: sampler;
@group(1) @binding(3) var<storage> lights: array<Light>;
@group(1) @binding(4) var<storage> matrices: array<mat4x4f>;
@group(1) @binding(5) var behind: texture_2d<f32>;

struct Stage {
    background: vec4f,
    has_background: u32,
    light_count: u32,
    ambient: f32,
    // The units of the world to a metre.
    scale: f32,
    // That pass keeps its light linear.
    is_behind_glass: u32,
}
var<immediate> stage: Stage;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) coordinates: vec4f,
    @location(4) color: vec4f,
}

@vertex fn place(vertex: Vertex, @builtin(instance_index) instance: u32) -> Point {
    let matrix = matrices[instance];
    let world = (matrix * vec4f(vertex.position, 1)).xyz;
    let stretch = vec3f(length(matrix[0].xyz), length(matrix[1].xyz), length(matrix[2].xyz));
    let m = mat3x3f(matrix[0].xyz, matrix[1].xyz, matrix[2].xyz) * (1 / max(largest(stretch), 1e-30));
    // Cofactors keep normals square to the surface under any scale.
    let cofactors = mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    let mirror = select(1., -1., dot(m[0], cofactors[0]) < 0);
    let normal = unit(cofactors * vertex.normal) * mirror;
    let tangent = vec4f(unit(m * vertex.tangent.xyz), vertex.tangent.w * mirror);
    return Point(view.to_clip * vec4f(world, 1), world, normal, tangent, vertex.coordinates, vertex.color, stretch);
}

// The light that each lobe sends to the eye, before the surface's colours and weights.
struct Lobes {
    diffuse: vec3f,
    // What enters by the far side and is scattered, and what comes straight through.
    scattered: vec3f,
    refracted: vec3f,
    glossy: vec3f,
    coat: vec3f,
    sheen: vec3f,
    // The shares of `glossy` that the part that is no metal reflects, and the metal.
    plain_share: vec3f,
    metal_share: vec3f,
}

fn facing(surface: Surface) -> f32 { return clamp(dot(surface.normal, surface.to_eye), 1e-3, 1); }

// Along the grain, and across it.
fn stretched_alphas(surface: Surface) -> vec2f {
    let alpha = surface.roughness * surface.roughness;
    return vec2f(mix(alpha, 1, surface.anisotropy * surface.anisotropy), alpha);
}

fn tabulated(surface: Surface, roughness: f32) -> vec3f {
    return textureSampleLevel(table, smooth_sampler, vec2f(facing(surface), roughness), 0).rgb;
}

// Stacks the layers as glTF does.
fn combine(surface: Surface, lobes: Lobes) -> vec3f {
    var body = lobes.diffuse * surface.base;
    if has_layer(TRANSLUCENCE_LAYER) { body = mix(body, lobes.scattered * surface.tint, surface.translucence); }
    if has_layer(TRANSMISSION_LAYER) { body = mix(body, lobes.refracted * surface.base, surface.transmission); }
    var plain = lobes.plain_share;
    var metal = lobes.metal_share;
    if has_layer(FILM_LAYER) {
        plain = mix(plain, surface.film_plain, surface.film);
        metal = mix(metal, surface.film_metal, surface.film);
    }
    var light = mix(body * (1 - largest(plain)) + lobes.glossy * plain, lobes.glossy * metal, surface.metallic);
    if has_layer(SHEEN_LAYER) {
        let taken = largest(surface.sheen) * tabulated(surface, surface.sheen_roughness).b;
        light = light * (1 - taken) + lobes.sheen * surface.sheen;
    }
    if has_layer(COAT_LAYER) { light = mix(light, lobes.coat, surface.coat); }
    return light;
}

// What is left of light that has gone `distance` through the volume.
fn attenuation(distance: f32) -> vec3f {
    if !has_layer(VOLUME_LAYER) { return vec3f(1); }
    let depth = distance / stage.scale / max(material.factors.attenuation_distance, 1e-30);
    return pow(max(material.factors.attenuation_color, vec3f(1e-30)), vec3f(depth));
}

fn mean_attenuation(point: Point, surface: Surface) -> vec3f {
    return attenuation(surface.thickness * dot(point.stretch, vec3f(1. / 3)));
}

// Glass whose index is near 1 blurs little, however rough it is.
fn refracted_roughness(surface: Surface) -> f32 {
    return surface.roughness * saturate(2 * index_of_refraction() - 2);
}

// What is behind the place where a ray leaves the volume.
fn seen_through(point: Point, surface: Surface, ior: f32) -> vec3f {
    let path = refract(-surface.to_eye, surface.normal, 1 / ior) * surface.thickness * point.stretch;
    let clip = view.to_clip * vec4f(point.world + path, 1);
    let at = clip.xy / max(clip.w, 1e-6) * vec2f(0.5, -0.5) + 0.5;
    let size = vec2f(textureDimensions(behind));
    let level = log2(min(size.x, size.y)) * refracted_roughness(surface);
    // Four taps on a finer level hide the squares of a coarse one.
    let finer = max(level - 0.5, 0);
    let reach = (exp2(finer) - 1) * 0.5 / size;
    var sum = vec3f(0);
    for (var i = 0; i < 4; i++) {
        let corner = vec2f(f32(i & 1) * 2 - 1, f32(i & 2) - 1);
        sum += textureSampleLevel(behind, smooth_sampler, at + corner * reach, finer).rgb;
    }
    return sum / 4 * attenuation(length(path));
}

fn refracted(point: Point, surface: Surface) -> vec3f {
    let ior = index_of_refraction();
    let green = seen_through(point, surface, ior);
    if !has_layer(DISPERSION_LAYER) { return green; }
    let spread = (ior - 1) * material.factors.dispersion / 40;
    return vec3f(seen_through(point, surface, max(ior - spread, 1)).r, green.g, seen_through(point, surface, ior + spread).b);
}

fn surroundings(direction: vec3f, roughness: f32) -> vec3f {
    let level = roughness * f32(textureNumLevels(environment) - 1);
    return vec3f(textureSampleLevel(environment, smooth_sampler, direction, level).r * stage.ambient);
}

// The environment in the glossy lobe. A stretched lobe is a row of round ones, on facets that lean along the grain.
fn mirrored(surface: Surface) -> vec3f {
    if !has_layer(ANISOTROPY_LAYER) { return surroundings(reflect(-surface.to_eye, surface.normal), surface.roughness); }
    let alphas = stretched_alphas(surface);
    let lean = sqrt(max(alphas.x * alphas.x - alphas.y * alphas.y, 0));
    let roughness = sqrt(max(alphas.y, lean / GRAIN_TAPS));
    var sum = vec4f(0);
    for (var i = 0; i < GRAIN_TAPS; i++) {
        let share = (2 * f32(i) + 1) / GRAIN_TAPS - 1;
        let facet = unit(surface.normal + surface.grain * lean * share * inverseSqrt(1 - share * share));
        let direction = reflect(-surface.to_eye, facet);
        sum += vec4f(surroundings(direction, roughness), 1) * max(dot(direction, surface.normal), 1e-3);
    }
    return sum.rgb / sum.w;
}

// The share of even light that the glossy lobe reflects, with what bounces between facets (Fdez-Aguera, 2019).
fn reflected_share(shares: vec2f, head_on: vec3f, edge: f32) -> vec3f {
    let once = head_on * shares.x + edge * shares.y;
    let lost = 1 - shares.x - shares.y;
    let mean = mix(head_on, vec3f(edge), 1. / 21);
    return once / (1 - lost * mean);
}

fn environment_light(point: Point, surface: Surface) -> vec3f {
    let occlusion = mix(1, texel(point, OCCLUSION_MAP).r, material.factors.occlusion);
    let shares = tabulated(surface, surface.roughness).rg;
    var lobes: Lobes;
    lobes.diffuse = surroundings(surface.normal, 1) * occlusion;
    lobes.glossy = mirrored(surface) * occlusion;
    lobes.plain_share = reflected_share(shares, surface.reflectance, surface.edge_reflectance);
    lobes.metal_share = reflected_share(shares, saturate(surface.base), 1);
    if has_layer(TRANSLUCENCE_LAYER) {
        lobes.scattered = surroundings(-surface.normal, 1) * mean_attenuation(point, surface) * occlusion;
    }
    if has_layer(TRANSMISSION_LAYER) { lobes.refracted = refracted(point, surface); }
    if has_layer(SHEEN_LAYER) { lobes.sheen = lobes.diffuse * tabulated(surface, surface.sheen_roughness).b; }
    if has_layer(COAT_LAYER) {
        lobes.coat = surroundings(reflect(-surface.to_eye, surface.coat_normal), surface.coat_roughness) * occlusion;
    }
    return combine(surface, lobes);
}

// The glossy lobe about `normal`, times the cosine to the light.
fn highlight(normal: vec3f, to_eye: vec3f, to_light: vec3f, roughness: f32) -> f32 {
    let lit = saturate(dot(normal, to_light));
    let halfway = saturate(dot(normal, unit(to_eye + to_light)));
    return glossy_lobe(roughness * roughness, saturate(dot(normal, to_eye)), lit, halfway) * lit;
}

// The light that the surface sends to the eye for each lux that comes from `to_light`.
fn response(point: Point, surface: Surface, to_light: vec3f) -> vec3f {
    let normal = surface.normal;
    let slant = dot(normal, to_light);
    let lit = saturate(slant);
    // A light from behind meets the facets as its mirror image does.
    let in_front = to_light + normal * (abs(slant) - slant);
    let halfway = unit(surface.to_eye + in_front);
    let edge = grazing(dot(surface.to_eye, halfway));
    var lobes: Lobes;
    lobes.diffuse = vec3f(lit / PI);
    lobes.glossy = vec3f(highlight(normal, surface.to_eye, to_light, surface.roughness));
    lobes.plain_share = mix(surface.reflectance, vec3f(surface.edge_reflectance), edge);
    lobes.metal_share = mix(surface.base, vec3f(1), edge);
    if has_layer(ANISOTROPY_LAYER) && surface.anisotropy > 0 {
        let frame = mat3x3f(surface.grain, cross(normal, surface.grain), normal);
        let alphas = stretched_alphas(surface);
        lobes.glossy = vec3f(stretched_lobe(alphas, surface.to_eye * frame, to_light * frame, halfway * frame) * lit);
    }
    if has_layer(TRANSLUCENCE_LAYER) { lobes.scattered = mean_attenuation(point, surface) * saturate(-slant) / PI; }
    if has_layer(TRANSMISSION_LAYER) {
        let glare = highlight(normal, surface.to_eye, in_front, max(refracted_roughness(surface), LEAST_ROUGHNESS));
        lobes.refracted = mean_attenuation(point, surface) * select(0, glare, slant < 0);
    }
    if has_layer(SHEEN_LAYER) {
        let alpha = surface.sheen_roughness * surface.sheen_roughness;
        lobes.sheen = vec3f(sheen_lobe(alpha, facing(surface), lit, dot(normal, halfway)) * lit);
    }
    if has_layer(COAT_LAYER) {
        lobes.coat = vec3f(highlight(surface.coat_normal, surface.to_eye, to_light, surface.coat_roughness));
    }
    return combine(surface, lobes);
}

fn punctual_light(point: Point, surface: Surface, light: Light) -> vec3f {
    var to_light = -light.direction;
    var lux = light.color;
    if light.is_directional == 0 {
        let offset = light.position - point.world;
        let square = max(dot(offset, offset), 1e-8);
        let reach = square * light.inverse_range * light.inverse_range;
        to_light = offset * inverseSqrt(square);
        let cone = saturate(light.cone_offset - dot(light.direction, to_light) * light.cone_scale);
        lux *= saturate(1 - reach * reach) * cone * cone / square;
    }
    return lux * response(point, surface, to_light);
}

// Khronos' PBR Neutral curve, under which a base colour in even light stays that colour.
fn tone(light: vec3f) -> vec3f {
    let darkest = min(min(light.r, min(light.g, light.b)), 0.08);
    let color = light - darkest * (1 - 6.25 * darkest);
    let peak = max(largest(color), 0.76);
    let rolled = 1 - 0.24 * 0.24 / (peak - 0.52);
    return mix(vec3f(rolled), color * (rolled / peak), 1 / (0.15 * (peak - rolled) + 1));
}

@fragment fn paint(point: Point, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let base = base_color(point);
    var color = base.rgb;
    if !has_layer(UNLIT_LAYER) {
        let surface = read_surface(point, base.rgb, select(-1., 1., is_front));
        let glow = material.factors.emissive * material.factors.emissive_strength * texel(point, EMISSIVE_MAP).rgb;
        color = environment_light(point, surface) + glow * (1 - surface.coat);
        for (var i = 0u; i < stage.light_count; i++) { color += punctual_light(point, surface, lights[i]); }
        // A half float holds no more.
        color = clamp(color, vec3f(0), vec3f(6e4));
        if stage.is_behind_glass == 0 { color = tone(color); }
    }
    if is_masked && base.a < material.factors.cutoff { discard; }
    return vec4f(color, select(1, saturate(base.a), is_blended));
}

@fragment fn backdrop(ray: Ray) -> @location(0) vec4f {
    if stage.has_background != 0 { return stage.background; }
    return vec4f(mix(vec3f(0.035, 0.04, 0.05), vec3f(0.2, 0.225, 0.28), saturate(0.7 + normalize(ray.direction).y)), 1);
}
