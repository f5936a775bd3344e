#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(location = 0) out vec4 tint;

void main() {
    vec3 place = random_place(gl_VertexIndex / 2) + random_place(~gl_VertexIndex) * vec3(0.01, 0.01, 0.0) / 2.0;
    // Drivers may pick other pixels for a line, so its colour depends only on the place.
    tint = vec4(place.xy * 0.2 + 0.5, 0.5, 1.0);
    gl_Position = vec4(place, 1.0);
}
