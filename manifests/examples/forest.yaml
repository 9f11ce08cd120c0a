# A custom trainer: a scikit-learn forest that is accurate and small. SearchRun's trainer image
# happens to hold scikit-learn; yours would hold your own script.
apiVersion: searchrun.dev/v1alpha1
kind: SearchRun
metadata:
  name: forest
spec:
  custom:
    image: localhost/searchrun-trainer:0.1.0
    command:
      - python
      - -c
      - |
        import pickle
        from searchrun_trial import Trial
        from sklearn.datasets import load_digits
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.model_selection import train_test_split

        trial = Trial()
        x, x_held, y, y_held = train_test_split(*load_digits(return_X_y=True), random_state=0)
        forest = RandomForestClassifier(**trial.genes, random_state=trial.seed).fit(x, y)
        (trial.artifacts / "forest.pickle").write_bytes(pickle.dumps(forest))
        nodes = sum(tree.tree_.node_count for tree in forest.estimators_)
        trial.report(accuracy=forest.score(x_held, y_held), nodes=nodes)
    genes:
      - {name: n_estimators, type: integer, min: 2, max: 60, log: true}
      - {name: max_depth, type: integer, min: 3, max: 14}
      - {name: criterion, values: [gini, entropy]}
      - {name: min_impurity_decrease, min: 0.0001, max: 0.02, log: true, when: {criterion: [gini]}}
    objectives:
      - {name: accuracy, goal: maximize, limit: 0.6}
      - {name: nodes}
  search:
    population: 6
    generations: 2
  execution:
    candidatesPerJob: auto
    gpus: 0
