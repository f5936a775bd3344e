// Metallic-roughness shading under a sun with a shadow map, and a sky that is a formula.

struct Sun { to_clip: mat4x4f, direction: vec3f, texel: f32 }
@group(1) @binding(0) var<uniform> sun: Sun;
@group(1) @binding(1) var shadow_map: texture_depth_2d;
@group(1) @binding(2) var shadow_sampler: sampler_comparison;

const SUNLIGHT = vec3f(1.55, 1.3, 1.0);
const HORIZON = vec3f(0.80, 0.68, 0.58);
const ZENITH = vec3f(0.26, 0.34, 0.58);

struct Surface { albedo: vec3f, metallic: f32, normal: vec3f, roughness: f32, occlusion: f32 }

fn sky_color(height: f32) -> vec3f {
    let low = 1 - saturate(height);
    return mix(ZENITH, HORIZON, low * low * low * low);
}

// The sky, or the colour `below` it, at a height of the unit sphere. The horizon spreads as `blur` goes from 0 to 1.
fn surroundings(height: f32, blur: f32, below: vec3f) -> vec3f {
    return mix(below, sky_color(max(height, 0.35 * blur)), saturate(0.5 + height / (0.04 + 2 * blur)));
}

@fragment fn sky(ray: Ray) -> @location(0) vec4f {
    return vec4f(display(sky_color(normalize(ray.direction).y)), 1);
}

// Stepping off the surface keeps it from shadowing itself.
fn shadow_coordinates(position: vec3f, normal: vec3f) -> vec3f {
    let clip = sun.to_clip * vec4f(position + normal * sun.texel * 2, 1);
    return vec3f(clip.xy * vec2f(0.5, -0.5) + 0.5, clip.z);
}

fn sunlit(at: vec3f) -> f32 {
    if any(abs(at - 0.5) > vec3f(0.5)) { return 1; }
    return textureSampleCompareLevel(shadow_map, shadow_sampler, at.xy, at.z);
}

// GGX with Kelemen's visibility term for the sun; Schlick's Fresnel term over the blurred sky for the rest.
fn shade(surface: Surface, to_eye: vec3f, lit: f32, below: vec3f) -> vec3f {
    let n = surface.normal;
    let facing = saturate(dot(n, to_eye));
    let reflectance = mix(vec3f(0.04), surface.albedo, surface.metallic);
    let diffuse = surface.albedo * (1 - surface.metallic);

    let halfway = to_eye + sun.direction;
    let length_squared = max(dot(halfway, halfway), 0.1);
    let along = dot(n, halfway);
    let alpha = surface.roughness * surface.roughness;
    let spread = min(along * along / length_squared, 1) * (alpha * alpha - 1) + 1;
    let highlight = alpha * alpha / (spread * spread * length_squared);
    let direct = (diffuse + reflectance * highlight) * SUNLIGHT * (saturate(dot(n, sun.direction)) * lit);

    let grazing = (1 - facing) * (1 - facing);
    let fresnel = mix(reflectance, vec3f(1), grazing * grazing * (1 - facing) * (1 - surface.roughness));
    let mirrored = surroundings(2 * facing * n.y - to_eye.y, alpha, below) * fresnel;
    let ambient = mix(vec3f(0.17, 0.14, 0.12), vec3f(0.15, 0.21, 0.33), 0.5 + 0.5 * n.y) * diffuse;
    return direct + (mirrored + ambient) * surface.occlusion;
}
