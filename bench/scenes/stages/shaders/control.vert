#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
#include "../../shaders/place.glsl"
layout(location = 0) out vec3 out_world;
layout(location = 1) out vec3 out_normal;
layout(location = 2) out vec3 out_tint;

void main() {
    Placed p = place(1.0);
    out_world = p.position;
    out_normal = p.normal;
    out_tint = p.tint;
}
