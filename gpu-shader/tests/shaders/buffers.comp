#version 460
// Each invocation picks its own buffer of an array.
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Words { uint words[]; } buffers[3];

void main() {
    uint i = gl_LocalInvocationIndex;
    uint next = buffers[nonuniformEXT((i + 1) % 3)].words[0];
    buffers[nonuniformEXT(i % 3)].words[1 + i / 3] = next + buffers[nonuniformEXT(i % 3)].words.length();
}
