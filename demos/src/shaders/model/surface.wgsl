// Reads a glTF material at one point. `Factors` and the numbers of layers and maps come from `properties.rs`.

// One bit for each layer or map that the material has, and for each map on the second coordinates.
override layers: u32 = 0;
override maps: u32 = 0;
override second_maps: u32 = 0;
override has_normals = true;
override has_tangents = false;

// Below this a punctual light's highlight would fall between the pixels.
const LEAST_ROUGHNESS = 0.045;

struct Transform { u: vec4f, v: vec4f }
struct Material { factors: Factors, transforms: array<Transform, MAP_COUNT> }
@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var images: binding_array<texture_2d<f32>, MAP_COUNT>;
@group(2) @binding(2) var samplers: binding_array<sampler, MAP_COUNT>;

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) coordinates: vec4f,
    @location(4) color: vec4f,
    // How much its node stretches it along each axis.
    @location(5) @interpolate(flat) stretch: vec3f,
}

struct Surface {
    to_eye: vec3f,
    normal: vec3f,
    base: vec3f,
    metallic: f32,
    roughness: f32,
    // What the part that is no metal reflects, head on and at a grazing angle.
    reflectance: vec3f,
    edge_reflectance: f32,
    transmission: f32,
    thickness: f32,
    translucence: f32,
    tint: vec3f,
    coat: f32,
    coat_roughness: f32,
    coat_normal: vec3f,
    sheen: vec3f,
    sheen_roughness: f32,
    film: f32,
    // What the film reflects over the part that is no metal, and over the metal.
    film_plain: vec3f,
    film_metal: vec3f,
    anisotropy: f32,
    // The direction in which highlights are stretched.
    grain: vec3f,
}

fn has_layer(layer: u32) -> bool { return ((layers >> layer) & 1) != 0; }

fn has_map(map: u32) -> bool { return ((maps >> map) & 1) != 0; }

fn coordinates(point: Point, map: u32) -> vec2f {
    let given = vec3f(select(point.coordinates.xy, point.coordinates.zw, ((second_maps >> map) & 1) != 0), 1);
    return vec2f(dot(material.transforms[map].u.xyz, given), dot(material.transforms[map].v.xyz, given));
}

fn texel(point: Point, map: u32) -> vec4f {
    if !has_map(map) { return vec4f(1); }
    return textureSample(images[map], samplers[map], coordinates(point, map));
}

fn base_color(point: Point) -> vec4f {
    if has_layer(GLOSSY_LAYER) { return material.factors.glossy_diffuse * point.color * texel(point, GLOSSY_DIFFUSE_MAP); }
    return material.factors.base * point.color * texel(point, BASE_MAP);
}

// The space in which `map` gives directions. `side` is -1 on a back face, where `normal` is already turned round.
fn tangent_frame(point: Point, normal: vec3f, side: f32, map: u32) -> mat3x3f {
    if has_tangents {
        let tangent = unit(point.tangent.xyz - normal * dot(normal, point.tangent.xyz)) * side;
        return mat3x3f(tangent, cross(normal, tangent) * side * select(1., -1., point.tangent.w < 0), normal);
    }
    // The slopes of position and coordinates give one.
    let at = coordinates(point, map);
    let across = cross(dpdy(point.world), normal);
    let down = cross(normal, dpdx(point.world));
    let turn = sign(dot(dpdx(point.world), across)) * side;
    let along_u = unit(across * dpdx(at).x + down * dpdy(at).x) * turn;
    let along_v = unit(across * dpdx(at).y + down * dpdy(at).y) * turn;
    // A map's green points up the image, against v.
    return mat3x3f(along_u, -along_v, normal);
}

fn bumped(point: Point, normal: vec3f, side: f32, map: u32, scale: f32) -> vec3f {
    if !has_map(map) { return normal; }
    return unit(tangent_frame(point, normal, side, map) * ((texel(point, map).xyz * 2 - 1) * vec3f(scale, scale, 1)));
}

// An index of 0 stands for an endless one.
fn index_of_refraction() -> f32 { return select(max(material.factors.ior, 1), 1e4, material.factors.ior == 0); }

fn read_surface(point: Point, base: vec3f, side: f32) -> Surface {
    let factors = material.factors;
    var normal = unit(cross(dpdy(point.world), dpdx(point.world)));
    if has_normals { normal = select(normal, unit(point.normal) * side, dot(point.normal, point.normal) > 1e-6); }

    var surface: Surface;
    surface.to_eye = unit(view.eye - point.world);
    surface.normal = bumped(point, normal, side, NORMAL_MAP, factors.normal_scale);
    surface.base = base;
    if has_layer(GLOSSY_LAYER) {
        let glossy = vec4f(factors.glossy_specular, factors.glossiness) * texel(point, GLOSSY_MAP);
        surface.roughness = clamp(1 - glossy.a, LEAST_ROUGHNESS, 1);
        surface.reflectance = glossy.rgb;
        surface.edge_reflectance = 1;
    } else {
        let packed = texel(point, METALLIC_ROUGHNESS_MAP);
        surface.metallic = saturate(factors.metallic * packed.b);
        surface.roughness = clamp(factors.roughness * packed.g, LEAST_ROUGHNESS, 1);
        surface.edge_reflectance = saturate(factors.specular * texel(point, SPECULAR_MAP).a);
        let color = factors.specular_color * texel(point, SPECULAR_COLOR_MAP).rgb;
        surface.reflectance = saturate(head_on(vec3f(1), vec3f(index_of_refraction())) * color) * surface.edge_reflectance;
    }
    if has_layer(TRANSMISSION_LAYER) {
        surface.transmission = saturate(factors.transmission * texel(point, TRANSMISSION_MAP).r);
    }
    if has_layer(VOLUME_LAYER) { surface.thickness = factors.thickness * texel(point, THICKNESS_MAP).g; }
    if has_layer(TRANSLUCENCE_LAYER) {
        surface.translucence = saturate(factors.translucence * texel(point, TRANSLUCENCE_MAP).a);
        surface.tint = factors.tint * texel(point, TINT_MAP).rgb;
    }
    if has_layer(COAT_LAYER) {
        surface.coat_normal = bumped(point, normal, side, COAT_NORMAL_MAP, factors.coat_normal_scale);
        let reflected = mix(0.04, 1, grazing(abs(dot(surface.coat_normal, surface.to_eye))));
        surface.coat = saturate(factors.coat * texel(point, COAT_MAP).r) * reflected;
        surface.coat_roughness = clamp(factors.coat_roughness * texel(point, COAT_ROUGHNESS_MAP).g, LEAST_ROUGHNESS, 1);
    }
    if has_layer(SHEEN_LAYER) {
        surface.sheen = factors.sheen * texel(point, SHEEN_MAP).rgb;
        surface.sheen_roughness = clamp(factors.sheen_roughness * texel(point, SHEEN_ROUGHNESS_MAP).a, LEAST_ROUGHNESS, 1);
    }
    if has_layer(FILM_LAYER) {
        let nanometres = mix(factors.film_thinnest, factors.film_thickest, texel(point, FILM_THICKNESS_MAP).g);
        let facing = clamp(dot(surface.normal, surface.to_eye), 0.01, 1);
        surface.film = select(0, saturate(factors.film * texel(point, FILM_MAP).r), nanometres > 0);
        surface.film_plain = film_reflectance(factors.film_ior, nanometres, facing, surface.reflectance);
        surface.film_metal = film_reflectance(factors.film_ior, nanometres, facing, base);
    }
    if has_layer(ANISOTROPY_LAYER) {
        let given = texel(point, ANISOTROPY_MAP);
        let way = select(vec2f(1, 0), given.xy * 2 - 1, has_map(ANISOTROPY_MAP));
        let turn = vec2f(cos(factors.anisotropy_angle), sin(factors.anisotropy_angle));
        let frame = tangent_frame(point, normal, side, select(ANISOTROPY_MAP, NORMAL_MAP, has_map(NORMAL_MAP)));
        let grain = frame * vec3f(turn * way.x + vec2f(-turn.y, turn.x) * way.y, 0);
        surface.grain = unit(grain - surface.normal * dot(grain, surface.normal));
        surface.anisotropy = saturate(factors.anisotropy * given.b) * dot(surface.grain, surface.grain);
    }
    return surface;
}
