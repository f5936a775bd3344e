#version 460
#extension GL_GOOGLE_include_directive : require
#include "material.glsl"
layout(location = 0) rayPayloadInEXT vec3 light;
layout(location = 0) callableDataEXT Surface surface;
hitAttributeEXT vec2 weights;

const int MATERIALS = 3, HAZE = 3;

void main() {
    surface.color = objects[gl_InstanceID].tint.rgb;
    surface.place = gl_WorldRayOriginEXT + gl_WorldRayDirectionEXT * gl_HitTEXT;
    surface.normal = normal_at(gl_InstanceID, gl_PrimitiveID, weights, gl_ObjectToWorldEXT);
    executeCallableEXT(gl_InstanceID % MATERIALS, 0);
    executeCallableEXT(HAZE, 0);
    light = surface.color;
}
