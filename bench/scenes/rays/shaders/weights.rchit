#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_tracing : require
#include "world.glsl"
layout(location = 0) rayPayloadInEXT vec3 light;
hitAttributeEXT vec2 weights;

void main() {
    light = max(vec3(1.0 - weights.x - weights.y, weights), 0.0);
}
