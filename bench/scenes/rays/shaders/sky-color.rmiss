#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_tracing : require
#include "world.glsl"
layout(location = 0) rayPayloadInEXT vec3 light;

void main() {
    light = sky(gl_WorldRayDirectionEXT);
}
