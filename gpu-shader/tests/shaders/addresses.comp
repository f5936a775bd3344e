#version 460
// Each invocation follows its own device address to a node, and that node's address to the next.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; uint visits; };
layout(binding = 0) buffer Heads { Node heads[]; };

void main() {
    Node node = heads[gl_LocalInvocationIndex];
    atomicAdd(node.visits, 1);
    heads[gl_LocalInvocationIndex] = Node(uint64_t(node.value + node.next.value));
}
