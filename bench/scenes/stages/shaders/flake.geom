#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(points) in;
layout(triangle_strip, max_vertices = 4) out;
layout(location = 0) in vec4 ball[];
layout(location = 0) out vec2 out_corner;

void main() {
    vec3 centre = ball[0].xyz, right = normalize(cross(vec3(0.0, 1.0, 0.0), frame.eye - centre));
    vec3 up = normalize(cross(frame.eye - centre, right));
    for (int i = 0; i < 4; i++) {
        vec2 corner = vec2(i & 1, i >> 1) * 2.0 - 1.0;
        gl_Position = frame.camera * vec4(centre + (right * corner.x + up * corner.y) * ball[0].w, 1.0);
        out_corner = corner;
        EmitVertex();
    }
}
