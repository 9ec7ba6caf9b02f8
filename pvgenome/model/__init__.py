"""The networks and the model file. Internal."""

from pvgenome.model._archive import damaged, read_archive, write_archive
from pvgenome.model._device import memory_advice, one_thread_each, pick_device, use_threads
from pvgenome.model._evidence_search import Tracks
from pvgenome.model._familiarity import Familiarity
from pvgenome.model._file import Trained, load_model, model_digest, save_model, save_trained, weight_sums, weights_of
from pvgenome.model._gpu import gpu_status, visible_gpus
from pvgenome.model._locator import Locator
from pvgenome.model._network import Network
from pvgenome.model._own_module import NetworkInput, check_outputs, has_standard_layers, name_of, own_network
from pvgenome.model._precision import exact_float32, exact_inference
from pvgenome.model._rows import one_hot
from pvgenome.model._segmenter import SHIPPED_SEGMENTER, Segmenter, load_segmenter, save_segmenter
from pvgenome.model._substitutions import Substitutions
from pvgenome.model._table_building import provenance, table_builder
from pvgenome.model._upload import uploaded

__all__ = [
    "SHIPPED_SEGMENTER",
    "Familiarity",
    "Locator",
    "Network",
    "NetworkInput",
    "Segmenter",
    "Substitutions",
    "Tracks",
    "Trained",
    "check_outputs",
    "damaged",
    "exact_float32",
    "exact_inference",
    "gpu_status",
    "has_standard_layers",
    "load_model",
    "load_segmenter",
    "memory_advice",
    "model_digest",
    "name_of",
    "one_hot",
    "one_thread_each",
    "own_network",
    "pick_device",
    "provenance",
    "read_archive",
    "save_model",
    "save_segmenter",
    "save_trained",
    "table_builder",
    "uploaded",
    "use_threads",
    "visible_gpus",
    "weight_sums",
    "weights_of",
    "write_archive",
]
