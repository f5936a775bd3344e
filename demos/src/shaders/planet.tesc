#version 450
#extension GL_GOOGLE_include_directive : require
#include "planet.glsl"

layout(vertices = 4) out;
layout(location = 0) in vec3 on_cube[];
layout(location = 0) out vec3 out_on_cube[];

// The angle, seen from the eye, of one piece of an edge.
const float PIECE = 0.0035;

// It depends on the edge alone, so the patches on its two sides agree.
float level(vec3 a, vec3 b) {
    return clamp(distance(a, b) / (PIECE * distance(0.5 * (a + b), view.eye)), 1.0, 64.0);
}

void main() {
    out_on_cube[gl_InvocationID] = on_cube[gl_InvocationID];
    if (gl_InvocationID != 0) return;

    vec3 p[4];
    float nearest = -1.0;
    for (int i = 0; i < 4; i++) {
        p[i] = spin(normalize(on_cube[i]));
        nearest = max(nearest, dot(p[i], normalize(view.eye)));
    }
    // A level of zero drops a patch whose peaks are all behind the horizon.
    float keep = float(nearest > 1.0 / length(view.eye) - 0.35);
    gl_TessLevelOuter = float[](keep * level(p[0], p[2]), level(p[0], p[1]), level(p[1], p[3]), level(p[2], p[3]));
    gl_TessLevelInner = float[](level(p[0], p[1]), level(p[0], p[2]));
}
