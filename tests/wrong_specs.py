"""Specs that the CLI and the API server must both refuse, each with the field that they name."""


def _gene(name, **gene):
    return {"search": {"space": {name: gene}}}


def _pod(**template):
    return {"execution": {"podTemplate": template}}


def _custom(**changes):
    genes, objectives = [{"name": "x", "values": [1]}], [{"name": "loss"}]
    return {"custom": {"command": ["train"], "genes": genes, "objectives": objectives} | changes}


WRONG_SPECS = [
    ({"sede": 1}, "sede"),
    ({"seed": -1}, "seed"),
    ({"preset": "fast"}, "preset"),
    ({"rul": None}, "rul"),
    ({"rul": {"cap": 0}}, "rul.cap"),
    ({"data": {"uri": "builtin:other"}}, "data.uri"),
    ({"data": {"format": "dat"}}, "data.format"),
    ({"data": None}, "data"),
    ({"data": {"resample": {"every": "week"}}}, "data.resample.every"),
    ({"rul": {"cap": "a month"}}, "rul.cap"),
    ({"rul": {}, "forecast": {}}, "rul"),
    ({"forecast": {"horizon": 0}}, "forecast.horizon"),
    ({"forecast": {"model": "arima"}}, "forecast.model"),
    ({"forecast": {"metric": "rmse"}}, "forecast.metric"),
    ({"forecast": {"holidays": "Bavaria"}}, "forecast.holidays"),
    ({"forecast": {"testFrom": "1/2/2020"}}, "forecast.testFrom"),
    ({"forecast": {"testFrom": "2020-02-01", "testSteps": 3}}, "forecast.testFrom"),
    ({"forecast": {"series": "shop", "model": "cnn"}}, "forecast.model"),
    ({"forecast": {"series": "shop"}, "preset": "paper"}, "preset"),
    (_custom(objectives=[]), "custom.objectives"),
    (_custom(genes=[{"name": "x", "min": 0, "max": 1, "log": True}]), "custom.genes.*min"),
    (_custom() | {"evaluation": {"strategy": "score"}}, "custom"),
    ({"data": {"uri": "a.txt", "testLabelsUri": "b.txt"}}, "data.testLabelsUri"),
    ({"data": {"claimName": "Not a name"}}, "data.claimName"),
    ({"search": {"algorithm": "annealing"}}, "search.algorithm"),
    ({"search": {"population": 1}}, "search.population"),
    ({"search": {"population": "many"}}, "search.population"),
    ({"search": {"max_parameters": 9000}}, "search.max_parameters"),
    (_gene("dropout", values=[1]), "search.space.dropout"),
    (_gene("layers", min=8, max=3), "search.space.layers.max"),
    (_gene("layers", min=3), "search.space.layers.values"),
    (_gene("layers"), "search.space.layers.values"),
    (_gene("layers", values=[3], min=3, max=4), "search.space.layers.values"),
    (_gene("layers", values=[3], step=2), "search.space.layers.step"),
    (_gene("filters", values=[]), "search.space.filters.values"),
    (_gene("kernel", values=[0]), "search.space.kernel.values"),
    (_gene("kernel", values=[2.5]), "search.space.kernel.values"),
    (_gene("learningRate", values=[0]), "search.space.learningRate.values"),
    (_gene("learningRate", min=0.1, max=0.01), "search.space.learningRate.max"),
    ({"evaluation": {"strategy": "guess"}}, "evaluation.strategy"),
    ({"evaluation": {"shortEpochs": 31}}, "evaluation.shortEpochs"),
    ({"execution": {"gpus": -1}}, "execution.gpus"),
    (_pod(resources={"limits": {"memory": "lots"}}), "execution.podTemplate.resources.limits"),
    (_pod(resources={"limits": {"cpu": 4}}), "execution.podTemplate.resources.limits"),
    (_pod(serviceAccountName="other/admin"), "execution.podTemplate.serviceAccountName"),
    (_pod(volumes=[{"hostPath": {"path": "/"}}]), "execution.podTemplate.volumes"),
    ({"storage": {"secretName": "other/secret"}}, "storage.secretName"),
    ({"budget": {"deadline": "soon"}}, "budget.deadline"),
    ({"execution": {"candidatesPerJob": "all"}}, "execution.candidatesPerJob"),
    ({"execution": {"candidatesPerJob": 0}}, "execution.candidatesPerJob"),
]
