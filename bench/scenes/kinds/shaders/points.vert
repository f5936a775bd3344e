#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(location = 0) out vec4 tint;

void main() {
    tint = random_color(gl_VertexIndex);
    // The centre of a pixel, which every driver gives to that pixel.
    vec3 place = random_place(gl_VertexIndex);
    gl_Position = vec4((floor(place.xy * vec2(960, 540)) + 0.5) / vec2(960, 540), place.z, 1.0);
    gl_PointSize = 1.0;
}
