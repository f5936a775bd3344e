// The instances, the camera, the sky and the random numbers of every scene of rays.
#extension GL_EXT_buffer_reference : require
#include "../../shaders/common.glsl"

struct Vertex { vec4 first, second; };
layout(buffer_reference) readonly buffer Vertices { Vertex at[]; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Indices { uint at[]; };
struct Object { vec4 tint; Vertices vertices; Indices indices; };

layout(binding = 1) uniform accelerationStructureEXT world;
layout(binding = 2) readonly buffer Objects { Object objects[]; };
layout(binding = 3, rgba8) writeonly uniform image2D picture;

const float NEAR = 0.01, FAR = 100.0;
const uint ANY_HIT_ENDS = gl_RayFlagsOpaqueEXT | gl_RayFlagsTerminateOnFirstHitEXT;

vec3 vertex_normal(Object object, int corner) {
    Vertex vertex = object.vertices.at[object.indices.at[corner]];
    return vec3(vertex.first.w, vertex.second.xy);
}

vec3 normal_at(int instance, int triangle, vec2 weights, mat4x3 to_world) {
    Object object = objects[instance];
    vec3 normal = vertex_normal(object, 3 * triangle) * (1.0 - weights.x - weights.y)
        + vertex_normal(object, 3 * triangle + 1) * weights.x + vertex_normal(object, 3 * triangle + 2) * weights.y;
    return normalize(mat3(to_world) * normal);
}

vec3 camera_ray(vec2 pixel) {
    vec2 size = imageSize(picture), at = (pixel - 0.5 * size) / size.y * 0.9;
    vec3 forward = normalize(vec3(0.0, 0.5, 0.0) - frame.eye), right = normalize(cross(forward, vec3(0.0, 1.0, 0.0)));
    return normalize(forward + at.x * right + at.y * cross(forward, right));
}

vec3 sky(vec3 direction) {
    return mix(vec3(0.8, 0.8, 0.8), vec3(0.25, 0.45, 0.9), clamp(1.5 * direction.y, 0.0, 1.0));
}

void show(uvec2 pixel, vec3 light) {
    imageStore(picture, ivec2(pixel), vec4(sqrt(light / (light + 0.8)), 1.0));
}

uint seed_of(uvec2 pixel) {
    uint seed = (pixel.x + 4096u * pixel.y) * 0x9e3779b9u + uint(frame.time * 100.0 + 0.5);
    return (seed ^ seed >> 15) * 0x2c1b3c6du;
}

// Whole numbers, so that every driver follows the same paths until rounding parts them.
float random(inout uint seed) {
    seed = seed * 1664525u + 1013904223u;
    return float((seed ^ seed >> 16) * 0x045d9f3bu >> 8) / 16777216.0;
}

vec3 on_sphere(inout uint seed) {
    float height = 2.0 * random(seed) - 1.0, angle = (2.0 * random(seed) - 1.0) * PI;
    return vec3(sqrt(1.0 - height * height) * vec2(cos(angle), sin(angle)), height);
}

// Distributed by the cosine to the normal.
vec3 diffuse(vec3 normal, inout uint seed) {
    return normalize(normal + 0.999 * on_sphere(seed));
}
