#version 460
#extension GL_GOOGLE_include_directive : require
#include "hit.glsl"

void main() {
    vec3 normal = arrive(), incoming = gl_WorldRayDirectionEXT;
    bool enters = dot(incoming, normal) < 0.0;
    normal = enters ? normal : -normal;
    vec3 bent = refract(incoming, normal, enters ? 1.0 / 1.5 : 1.5);
    float cosine = -dot(enters ? incoming : bent, normal), mirrored = 0.04 + 0.96 * pow(max(1.0 - cosine, 1e-3), 5.0);
    path.direction = random(path.seed) < mirrored ? reflect(incoming, normal) : bent;
}
