#!/usr/bin/env python3
"""Writes the game's models and sounds into this folder. It needs only Python's standard library."""

import json
import math
import random
import struct
import wave
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Vector = tuple[float, float, float]
Triangles = list[tuple[Vector, Vector]]  # A position and a normal for each corner.
FOLDER = Path(__file__).parent
RATE = 22_050
WALL = -2.42  # The face of the panelling that the board hangs on.


def cube() -> Triangles:
    corners: Triangles = []
    for axis in range(3):
        for sign in (1.0, -1.0):

            def turned(*values: float, axis: int = axis) -> Vector:
                return (values[-axis], values[1 - axis], values[2 - axis])

            for u, v in ((-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)):
                corners.append((turned(sign / 2, u * sign / 2, v / 2), turned(sign, 0, 0)))
    return corners


def lathe(*profiles: Sequence[tuple[float, float]], sides: int = 32) -> Triangles:
    """Turns profiles of (radius, height) about Y. Each is smooth, and rises where its surface faces outwards."""
    corners: Triangles = []
    for profile in profiles:

        def corner(row: int, side: int, profile: Sequence[tuple[float, float]] = profile) -> tuple[Vector, Vector]:
            (r0, y0), (r1, y1) = profile[max(row - 1, 0)], profile[min(row + 1, len(profile) - 1)]
            length, (radius, y) = math.hypot(r1 - r0, y1 - y0), profile[row]
            sin, cos = math.sin(side % sides * math.tau / sides), math.cos(side % sides * math.tau / sides)
            out = (y1 - y0) / length
            return (radius * sin, y, radius * cos), (out * sin, (r0 - r1) / length, out * cos)

        for row in range(len(profile) - 1):
            for side in range(sides):
                quad = ((0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0))
                corners += [corner(row + up, side + on) for up, on in quad]
    return corners


def arc(radius: float, height: float, y: float, start: int, end: int, step: int = 15) -> list[tuple[float, float]]:
    angles = [math.radians(degrees) for degrees in range(start, end + 1, step)]
    return [(radius * math.cos(angle), y + height * math.sin(angle)) for angle in angles]


def cylinder(radius: float, bottom: float, top: float, sides: int = 32) -> Triangles:
    ends = [(0, bottom), (radius, bottom)], [(radius, top), (0, top)]
    return lathe([(radius, bottom), (radius, top)], *ends, sides=sides)


class Gltf:
    def __init__(self) -> None:
        lists = ("nodes", "meshes", "materials", "accessors", "bufferViews")
        self.json: dict[str, Any] = {"asset": {"version": "2.0"}, **{name: [] for name in lists}}
        self.binary = b""

    def add(self, kind: str, item: dict[str, Any]) -> int:
        if item not in self.json[kind]:
            self.json[kind].append(item)
        return int(self.json[kind].index(item))

    def accessor(self, data: bytes, **fields: Any) -> int:
        view = self.add("bufferViews", {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)})
        self.binary += data + bytes(-len(data) % 4)
        return self.add("accessors", {"bufferView": view, **fields})

    def shape(self, corners: Triangles) -> dict[str, Any]:
        numbers = {corner: number for number, corner in enumerate(dict.fromkeys(corners))}
        attributes = {}
        for name, vectors in zip(("POSITION", "NORMAL"), zip(*numbers)):
            data = b"".join(struct.pack("<3f", *vector) for vector in vectors)
            axes = list(zip(*struct.iter_unpack("<3f", data)))
            bounds = {"min": [min(axis) for axis in axes], "max": [max(axis) for axis in axes]}
            attributes[name] = self.accessor(data, componentType=5126, type="VEC3", count=len(vectors), **bounds)
        data = b"".join(struct.pack("<H", numbers[corner]) for corner in corners)
        indices = self.accessor(data, componentType=5123, type="SCALAR", count=len(corners))
        return {"attributes": attributes, "indices": indices}

    def material(self, color: Vector, roughness: float = 0.85, metallic: float = 0, **more: Any) -> int:
        factors = {"baseColorFactor": [*color, 1], "roughnessFactor": roughness, "metallicFactor": metallic}
        return self.add("materials", {"pbrMetallicRoughness": factors, **more})

    def put(self, shape: dict[str, Any], material: int, at: Vector = (0, 0, 0), size: Vector = (1, 1, 1)) -> None:
        mesh = self.add("meshes", {"primitives": [{**shape, "material": material}]})
        self.add("nodes", {"mesh": mesh, "translation": [round(x, 4) for x in at], "scale": [round(x, 4) for x in size]})

    def save(self, name: str, rotation: Sequence[float] = (0, 0, 0, 1)) -> None:
        root = self.add("nodes", {"children": list(range(len(self.json["nodes"]))), "rotation": rotation})
        self.json |= {"scene": 0, "scenes": [{"nodes": [root]}], "buffers": [{"byteLength": len(self.binary)}]}
        text = json.dumps(self.json, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.binary), b"BIN\0")
        header = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.binary))
        (FOLDER / name).write_bytes(header + chunks + self.binary)


def room() -> None:
    """A terrace under a pergola. The thrower stands at the origin."""
    model, chance = Gltf(), random.Random(1)
    box, drum = model.shape(cube()), model.shape(cylinder(0.5, -0.5, 0.5))
    ball = model.shape(lathe(arc(0.5, 0.5, 0, -90, 90, 30), sides=10))
    pot = model.shape(lathe([(0.36, 0), (0.5, 1)], [(0.5, 1), (0.44, 1)], [(0.44, 1), (0.43, 0.9), (0, 0.9)], sides=24))

    def shades(color: Vector, roughness: float) -> list[int]:
        scaled = ((round(color[0] * k, 3), round(color[1] * k, 3), round(color[2] * k, 3)) for k in (0.72, 0.86, 1, 1.15))
        return [model.material(shade, roughness) for shade in scaled]

    deck, walnut, leaves = shades((0.36, 0.2, 0.1), 0.6), shades((0.2, 0.09, 0.04), 0.55), shades((0.07, 0.2, 0.04), 0.9)
    plaster, teal = model.material((0.78, 0.7, 0.58)), model.material((0.02, 0.11, 0.12))
    dark, clay = model.material((0.014, 0.016, 0.016)), model.material((0.5, 0.16, 0.07))
    brass, stone = model.material((0.9, 0.62, 0.25), 0.3, 1), model.material((0.8, 0.78, 0.74), 0.5)

    model.put(box, dark, (0, -0.07, 0), (6.4, 0.1, 5.2))
    for column in range(40):
        joints = [-2.6, chance.uniform(-1.8, -0.4), chance.uniform(0.3, 1.8), 2.6]
        for start, end in zip(joints, joints[1:]):
            at = (column * 0.16 - 3.12, -0.011, (start + end) / 2)
            model.put(box, chance.choice(deck), at, (0.155, 0.022, end - start - 0.004))
    model.put(box, teal, (0, 0.003, -1.15), (0.8, 0.006, 2.3))
    model.put(box, brass, (0, 0.008, -0.02), (0.8, 0.016, 0.04))

    model.put(box, teal, (0, 1.25, WALL - 0.12), (3.9, 2.5, 0.2))
    model.put(box, plaster, (0, 2.53, WALL - 0.12), (4.0, 0.06, 0.3))
    model.put(box, dark, (0, 1.25, WALL - 0.02), (1.04, 2.5, 0.004))
    for slat in range(-7, 8):
        model.put(box, chance.choice(walnut), (slat * 0.07, 1.25, WALL - 0.01), (0.062, 2.5, 0.02))
    model.put(box, deck[3], (-1.1, 1.7, WALL - 0.01), (0.86, 1.06, 0.02))
    model.put(box, dark, (-1.1, 1.7, WALL - 0.005), (0.78, 0.98, 0.02))
    for x, z, width, depth in ((0, 2.6, 6.6, 0.2), (0, -2.58, 6.6, 0.16), (-3.2, 0, 0.2, 5), (3.2, 0, 0.2, 5)):
        model.put(box, plaster, (x, 0.42, z), (width, 0.9, depth))
        model.put(box, clay, (x, 0.89, z), (width + 0.06, 0.04, depth + 0.06))

    for x in (-2.9, 2.9):
        model.put(box, walnut[3], (x, 2.95, 0), (0.1, 0.16, 5.3))
        for z in (-2.3, 2.3):
            model.put(box, walnut[3], (x, 1.44, z), (0.12, 2.88, 0.12))
    for z in (-2.3, 0.1, 1.2, 2.3):
        model.put(box, walnut[3], (0, 3.09, z), (6.4, 0.12, 0.07))
    bulb = model.material((1, 0.9, 0.7), emissiveFactor=[1, 0.75, 0.35])
    for step in range(-9, 10):
        y = 2.98 - 0.22 * math.sin((step + 9) % 6 / 6 * math.pi)
        model.put(box, dark, (step * 0.3, (y + 3.05) / 2, -2.3), (0.006, 3.05 - y, 0.006))
        model.put(ball, bulb, (step * 0.3, y - 0.02, -2.3), (0.06, 0.07, 0.06))

    for x, z in ((-2.4, -2.05), (2.45, -2.05), (-2.5, 1.9), (2.5, 1.9)):
        model.put(pot, clay, (x, 0, z), (0.5, 0.5, 0.5))
        model.put(drum, walnut[1], (x, 0.9, z), (0.05, 0.9, 0.05))
        for _ in range(26):
            dx, dy, dz, width = (*(chance.uniform(-0.22, 0.22) for _ in range(3)), chance.uniform(0.16, 0.3))
            model.put(ball, chance.choice(leaves), (x + dx, 1.5 + dy * 1.4, z + dz), (width, width * 0.85, width))

    model.put(drum, model.material((0.1, 0.19, 0.04), 1), (0, -0.15, 0), (66, 0.1, 66))
    hill, hazy = model.shape(lathe(arc(0.5, 0.5, 0, 0, 90), sides=20)), shades((0.12, 0.23, 0.13), 1)
    for step in range(22):
        sin, cos = math.sin(step * math.tau / 22), math.cos(step * math.tau / 22)
        model.put(hill, chance.choice(hazy), (28 * sin, -0.2, 28 * cos), (15, chance.uniform(4.5, 8), 15))
        distance, height = chance.uniform(12, 19), chance.uniform(3, 5)
        model.put(ball, chance.choice(leaves), (distance * sin, height * 0.45, distance * cos), (0.9, height, 0.9))

    # The pedestal, and the stand for the darts.
    for material, y, width, height in ((brass, 0.02, 0.46, 0.04), (stone, 0.5, 0.4, 0.96), (brass, 0.99, 0.43, 0.02)):
        model.put(drum, material, (1.55, y, -1.75), (width, height, width))
    for material, y, width, height in ((dark, 0.01, 0.28, 0.02), (brass, 0.56, 0.02, 1.1), (clay, 1.125, 0.24, 0.03)):
        model.put(drum, material, (0.42, y, -0.95), (width, height, width))
    model.save("room.glb")


def dart() -> None:
    """It points along -Z, with its origin in the barrel and its tip 6 cm ahead of that."""
    model = Gltf()
    steel, brass = model.material((0.8, 0.8, 0.82), 0.25, 1), model.material((0.95, 0.68, 0.3), 0.3, 1)
    orange = model.material((1.0, 0.2, 0.02), 0.4)
    barrel = [(0.002, -0.028), (0.0042, -0.02), (0.0048, 0.008), (0.004, 0.02), (0.001, 0.028)]
    model.put(model.shape(lathe(barrel, sides=12)), brass)
    model.put(model.shape(lathe([(0.0013, 0.027), (0.0011, 0.05), (0, 0.06)], sides=6)), steel)
    model.put(model.shape(cylinder(0.0022, -0.085, -0.027, 8)), model.material((0.02, 0.02, 0.02), 0.4))
    flight = model.shape(lathe([(0, -0.108), (0.5, -0.112)], [(0.5, -0.112), (0.5, -0.09), (0, -0.066)], sides=4))
    model.put(flight, orange, size=(0.042, 1, 0.0012))
    model.put(flight, orange, size=(0.0012, 1, 0.042))
    model.save("dart.glb", rotation=(-math.sqrt(0.5), 0, 0, math.sqrt(0.5)))


def lamp() -> None:
    """The product: a table lamp in three finishes, as KHR_materials_variants."""
    model = Gltf()
    finishes = {
        "Coral": model.material((0.85, 0.1, 0.05), 0.18),
        "Brass": model.material((0.95, 0.68, 0.3), 0.25, 1),
        "Ocean": model.material((0.02, 0.2, 0.55), 0.3),
    }
    mappings = [{"material": material, "variants": [index]} for index, material in enumerate(finishes.values())]
    stem = [(0.1, 0.012), (0.09, 0.022), (0.06, 0.036), (0.036, 0.06), (0.022, 0.1), (0.016, 0.17), (0.015, 0.27)]
    body = model.shape(lathe(stem, arc(0.17, 0.15, 0.26, 0, 90, 10), sides=40))
    model.put({**body, "extensions": {"KHR_materials_variants": {"mappings": mappings}}}, finishes["Coral"])
    trim = cylinder(0.102, 0, 0.012, 40) + cylinder(0.172, 0.254, 0.262, 40) + cylinder(0.008, 0.4, 0.425, 12)
    model.put(model.shape(trim), model.material((0.85, 0.85, 0.87), 0.2, 1))
    glow = model.material((1, 0.95, 0.85), emissiveFactor=[1, 0.8, 0.5])
    model.put(model.shape(lathe(arc(0.16, 0.03, 0.255, -90, 0, 30))), glow)
    model.json["extensionsUsed"] = ["KHR_materials_variants"]
    model.json["extensions"] = {"KHR_materials_variants": {"variants": [{"name": name} for name in finishes]}}
    model.save("lamp.glb")


def sound(name: str, seconds: float, level: Callable[[float], float]) -> None:
    samples = [level(index / RATE) * min(1, (seconds - index / RATE) * 20) for index in range(int(seconds * RATE))]
    gain = 0.8 * 32_767 / max(abs(sample) for sample in samples)
    with wave.open(str(FOLDER / name), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(b"".join(struct.pack("<h", round(sample * gain)) for sample in samples))


def tone(time: float, hertz: float, decay: float) -> float:
    return math.sin(math.tau * hertz * time) * math.exp(-decay * time) if time > 0 else 0


if __name__ == "__main__":
    room()
    dart()
    lamp()
    noise = random.Random(2)
    sound("thud.wav", 0.2, lambda t: tone(t, 140, 32) + tone(t, 410, 60) / 2 + noise.uniform(-1, 1) * math.exp(-220 * t))
    sound("chime.wav", 0.8, lambda t: sum(tone(t - 0.08 * n, hertz, 6) for n, hertz in enumerate((784, 988, 1319))))
