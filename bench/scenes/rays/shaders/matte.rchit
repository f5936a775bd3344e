#version 460
#extension GL_GOOGLE_include_directive : require
#include "hit.glsl"
layout(location = 1) rayPayloadEXT bool is_lit;

void main() {
    vec3 normal = arrive();
    is_lit = false;
    if (dot(normal, SUN) > 0.0) {
        traceRayEXT(world, ANY_HIT_ENDS | gl_RayFlagsSkipClosestHitShaderEXT, 0xff, 0, 0, 1, path.origin, NEAR, SUN, FAR, 1);
    }
    if (is_lit) path.light += path.share * 1.5 * dot(normal, SUN);
    path.direction = diffuse(normal, path.seed);
}
