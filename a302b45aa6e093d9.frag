#version 460
layout(location = 0) out vec4 c; void main() { c = vec4(0, 1, 0, 1); }