#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_tracing : require
#include "world.glsl"
layout(location = 0) rayPayloadInEXT vec3 light;
layout(location = 1) rayPayloadEXT bool is_lit;

void main() {
    vec3 place = gl_WorldRayOriginEXT + gl_WorldRayDirectionEXT * gl_HitTEXT;
    light = objects[gl_InstanceID].tint.rgb * (0.6 + abs(dot(normalize(gl_ObjectToWorldEXT[1]), SUN)));
    is_lit = false;
    uint flags = gl_RayFlagsTerminateOnFirstHitEXT | gl_RayFlagsSkipClosestHitShaderEXT;
    traceRayEXT(world, flags, 0xff, 0, 0, 1, place, NEAR, SUN, FAR, 1);
    if (!is_lit) light *= 0.3;
}
