// glTF's metallic-roughness material, on rigid and skinned meshes.

// One bit for each texture that the material has.
@id(0) override textures: u32 = 0;
@id(1) override is_masked = false;
@id(2) override is_blended = false;
@id(3) override is_unlit = false;
@id(4) override is_skinned = false;

const BASE = 0u;
const METALLIC_ROUGHNESS = 1u;
const NORMAL = 2u;
const OCCLUSION = 3u;
const EMISSIVE = 4u;

// From both sets of texture coordinates to those of one texture.
struct Mapping { u: vec4f, v: vec4f, offset: vec4f }
struct Material {
    base: vec4f,
    emissive: vec3f,
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    mappings: array<Mapping, 5>,
}
@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var base_map: texture_2d<f32>;
@group(2) @binding(2) var base_sampler: sampler;
@group(2) @binding(3) var metal_map: texture_2d<f32>;
@group(2) @binding(4) var metal_sampler: sampler;
@group(2) @binding(5) var normal_map: texture_2d<f32>;
@group(2) @binding(6) var normal_sampler: sampler;
@group(2) @binding(7) var occlusion_map: texture_2d<f32>;
@group(2) @binding(8) var occlusion_sampler: sampler;
@group(2) @binding(9) var emissive_map: texture_2d<f32>;
@group(2) @binding(10) var emissive_sampler: sampler;
@group(3) @binding(0) var<storage> joints: array<mat4x4f>;
struct Part { first_joint: u32 }
var<immediate> part: Part;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) coordinates: vec4f,
    @location(3) color: vec4f,
    @location(4) joints: vec4f,
    @location(5) weights: vec4f,
}

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    @location(2) coordinates: vec4f,
    @location(3) color: vec4f,
}

fn project(vertex: Vertex, to_clip: mat4x4f) -> Point {
    var m = joints[part.first_joint];
    if is_skinned {
        let at = vec4u(vertex.joints) + part.first_joint;
        let w = vertex.weights;
        m = joints[at.x] * w.x + joints[at.y] * w.y + joints[at.z] * w.z + joints[at.w] * w.w;
    }
    let world = (m * vec4f(vertex.position, 1)).xyz;
    // Cofactors keep normals square to the surface under any scale.
    let cofactors = mat3x3f(cross(m[1].xyz, m[2].xyz), cross(m[2].xyz, m[0].xyz), cross(m[0].xyz, m[1].xyz));
    let turned = cofactors * vertex.normal * sign(dot(m[0].xyz, cofactors[0]));
    let normal = turned * inverseSqrt(max(dot(turned, turned), 1e-37));
    return Point(to_clip * vec4f(world, 1), world, normal, vertex.coordinates, vertex.color);
}

@vertex fn caster(vertex: Vertex) -> Point { return project(vertex, sun.to_clip); }

@vertex fn place(vertex: Vertex) -> Point { return project(vertex, view.to_clip); }

fn has(slot: u32) -> bool { return ((textures >> slot) & 1) != 0; }

fn coordinates(point: Point, slot: u32) -> vec2f {
    let u = dot(material.mappings[slot].u, point.coordinates);
    let v = dot(material.mappings[slot].v, point.coordinates);
    return vec2f(u, v) + material.mappings[slot].offset.xy;
}

fn texel(map: texture_2d<f32>, filtering: sampler, point: Point, slot: u32) -> vec4f {
    if !has(slot) { return vec4f(1); }
    return textureSample(map, filtering, coordinates(point, slot));
}

fn base_color(point: Point) -> vec4f {
    return material.base * point.color * texel(base_map, base_sampler, point, BASE);
}

@fragment fn cut_out(point: Point) {
    if base_color(point).a < material.cutoff { discard; }
}

// Bends `normal` by the normal map, in a tangent frame that comes from the slopes of position and coordinates.
fn bumped(point: Point, normal: vec3f) -> vec3f {
    let at = coordinates(point, NORMAL);
    let across = cross(dpdy(point.world), normal);
    let down = cross(normal, dpdx(point.world));
    let side = sign(dot(dpdx(point.world), across));
    let along_u = (across * dpdx(at).x + down * dpdy(at).x) * side;
    let along_v = (across * dpdx(at).y + down * dpdy(at).y) * side;
    let scale = inverseSqrt(max(vec2f(dot(along_u, along_u), dot(along_v, along_v)), vec2f(1e-37)));
    let bump = texel(normal_map, normal_sampler, point, NORMAL).xyz * 2 - 1;
    let slope = bump.xy * scale * material.normal_scale;
    // The map's green points up the image, against v.
    return normalize(along_u * slope.x - along_v * slope.y + normal * bump.z);
}

@fragment fn paint(point: Point, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let base = base_color(point);
    var color = sqrt(saturate(base.rgb));
    if !is_unlit {
        let facet = cross(dpdy(point.world), dpdx(point.world));
        let given = select(-point.normal, point.normal, is_front);
        let plain = normalize(select(facet, given, dot(given, given) > 1e-6));
        var normal = plain;
        if has(NORMAL) { normal = bumped(point, plain); }
        let metal = texel(metal_map, metal_sampler, point, METALLIC_ROUGHNESS);
        let occlusion = mix(1, texel(occlusion_map, occlusion_sampler, point, OCCLUSION).r, material.occlusion_strength);
        let roughness = clamp(material.roughness * metal.g, 0.08, 1);
        let surface = Surface(base.rgb, saturate(material.metallic * metal.b), normal, roughness, occlusion);
        let lit = sunlit(shadow_coordinates(point.world, plain));
        let glow = material.emissive * texel(emissive_map, emissive_sampler, point, EMISSIVE).rgb;
        color = display(shade(surface, normalize(view.eye - point.world), lit, vec3f(0.16, 0.14, 0.13)) + glow);
    }
    if is_masked && base.a < material.cutoff { discard; }
    return vec4f(color, select(1, base.a, is_blended));
}

@fragment fn studio(ray: Ray) -> @location(0) vec4f {
    return vec4f(mix(vec3f(0.1, 0.11, 0.13), vec3f(0.3, 0.34, 0.42), saturate(0.7 + normalize(ray.direction).y)), 1);
}
