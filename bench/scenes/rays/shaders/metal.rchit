#version 460
#extension GL_GOOGLE_include_directive : require
#include "hit.glsl"

void main() {
    vec3 normal = arrive();
    float roughness = 0.3 * objects[gl_InstanceID].tint.a;
    path.direction = normalize(reflect(gl_WorldRayDirectionEXT, normal) + roughness * on_sphere(path.seed));
    if (dot(path.direction, normal) <= 0.0) path.share = vec3(0.0);
}
