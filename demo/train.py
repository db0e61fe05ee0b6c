# SPDX-License-Identifier: MIT
"""Trains the demo's network, and writes the other files of this folder. See README.md."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

FOLDER = Path(__file__).parent


def train(images: NDArray[Any], labels: NDArray[Any]) -> Any:
    layers = tf.keras.layers
    network = tf.keras.Sequential([
        tf.keras.Input((8, 8, 1)),
        layers.Conv2D(12, 3, padding="same", activation="relu"),
        layers.Conv2D(16, 3, strides=2, padding="same", activation="relu"),
        layers.Flatten(),
        layers.Dropout(0.3),
        layers.Dense(10, activation="softmax"),
    ])
    network.compile("adam", "sparse_categorical_crossentropy")
    network.fit(images, labels, epochs=40, verbose=0)
    return network


def convert(network: Any, images: NDArray[Any]) -> bytes:
    # With a fixed batch size, flattening is a plain RESHAPE.
    image = tf.keras.Input((8, 8, 1), batch_size=1)
    converter = tf.lite.TFLiteConverter.from_keras_model(tf.keras.Model(image, network(image)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([one[None]] for one in images[:300])
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def reference_outputs(file: bytes, images: NDArray[Any]) -> NDArray[Any]:
    interpreter = tf.lite.Interpreter(
        model_content=file,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    scale, zero_point = source["quantization"]
    outputs = []
    for image in images:
        steps = np.floor((image[None] / np.float32(scale)).astype(float) + 0.5)
        interpreter.set_tensor(source["index"], (steps + zero_point).astype(np.int8))
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(result["index"]))
    return np.concatenate(outputs)


def main() -> None:
    tf.keras.utils.set_random_seed(1)
    digits = load_digits()
    images = (digits.images[..., None] / 16).astype(np.float32)
    seen, held_out, seen_labels, labels = train_test_split(
        images, digits.target, test_size=0.2, stratify=digits.target, random_state=1)
    file = convert(train(seen, seen_labels), seen)
    (FOLDER / "digits.tflite").write_bytes(file)
    np.save(FOLDER / "held-out.npy", held_out.astype(np.float16))  # sixteenths, so still exact
    np.save(FOLDER / "labels.npy", labels.astype(np.uint8))
    np.save(FOLDER / "reference.npy", reference_outputs(file, held_out))


if __name__ == "__main__":
    main()
