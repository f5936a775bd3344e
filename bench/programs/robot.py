"""MuJoCo draws 60 bodies with shadows and a reflecting floor, with its `gl` or its `filament` renderer."""

import timing  # isort: skip

import collections.abc
import sys

import numpy as np

# MuJoCo 4.2 names this type of Python 3.12.
vars(collections.abc).setdefault("Buffer", np.ndarray)
import mujoco

WIDTH, HEIGHT = 640, 480
SHAPES = ['type="sphere" size=".2"', 'type="capsule" size=".1 .2"', 'type="box" size=".15 .1 .2"']
bodies = "".join(
    f'<body pos="{i % 10 * 0.5 - 2.2} {i // 10 * 0.5 - 1.2} {0.3 + i % 7 * 0.1}" euler="{i * 37} {i * 11} 0">'
    f'<geom {SHAPES[i % 3]} rgba="{i % 5 / 5} {i % 4 / 4} .7 1"/></body>'
    for i in range(60)
)
model = mujoco.MjModel.from_xml_string(f"""
<mujoco><visual><global offwidth="{WIDTH}" offheight="{HEIGHT}" elevation="-30"/></visual><statistic extent="3"/>
<asset><texture type="skybox" builtin="gradient" rgb1=".3 .5 .7" rgb2="0 0 0" width="32" height="512"/>
<texture name="grid" type="2d" builtin="checker" width="512" height="512" rgb1=".1 .2 .3" rgb2=".2 .3 .4"/>
<material name="floor" texture="grid" texrepeat="1 1" texuniform="true" reflectance=".2"/></asset>
<worldbody><geom type="plane" size="0 0 .05" material="floor"/><light pos="0 -4 5" dir="0 .6 -.8"/>{bodies}</worldbody>
</mujoco>""")
data = mujoco.MjData(model)
mujoco.mj_forward(model, data)

if sys.argv[1] == "gl":
    classic = mujoco.Renderer(model, HEIGHT, WIDTH)

    def frame() -> np.ndarray:
        classic.update_scene(data)
        return classic.render()

else:
    from mujoco import mjrf
    from mujoco.rendering.filament import model_scene, renderer

    context = mjrf.Context(mjrf.ContextConfig(graphics_api=mjrf.GraphicsApi.GRAPHICS_API_VULKAN))
    filament = renderer.Renderer(context)
    scene = model_scene.ModelScene(context, model, filament.scene("scene"))
    pixels = np.zeros((HEIGHT, WIDTH, 3), "u1")
    filament.target("target", pixels)
    camera, eyes = mujoco.MjvCamera(), mujoco.MjvScene(model, 5000)
    mujoco.mjv_defaultFreeCamera(model, camera)
    mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, camera, mujoco.mjtCatBit.mjCAT_ALL, eyes)
    view = renderer.View("scene", "target", camera=mujoco.mjv_averageCamera(eyes.camera[0], eyes.camera[1]))

    def frame() -> np.ndarray:
        scene.update(data)
        filament.render([view])
        return pixels


timing.report(frame)
