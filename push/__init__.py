"""Publishes built datasets, trained models and the metric on the Hugging Face Hub, privately unless told otherwise."""

from camo_datasets.errors import needs_full_install

with needs_full_install():
    from camo_datasets.push.dataset import push_dataset
    from camo_datasets.push.hub import Push
    from camo_datasets.push.metric import push_metric
    from camo_datasets.push.model import push_model

__all__ = ["Push", "push_dataset", "push_metric", "push_model"]
