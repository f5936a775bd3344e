#version 450
layout(location = 0) in vec2 corner;
layout(location = 0) out vec4 color;

void main() { color = vec4(vec3(1.0), 0.8 * max(1.0 - dot(corner, corner), 0.0)); }
