"""Three species of iris, told apart by four measurements (Edgar Anderson's data, from scikit-learn)."""

from sklearn.datasets import load_iris

from mlpjet import TabularClassifier

iris = load_iris()
flowers = dict(zip(iris.feature_names, iris.data.T, strict=True))
model = TabularClassifier(random_state=0).fit(flowers, iris.target_names[iris.target])

print(model.validation_)
print("\nRise in log-loss when a measurement is shuffled:")
for name, rise in model.importances_.items():
    print(f"  {name:<18} {rise:.3f}")

flower = dict(zip(iris.feature_names, (6.1, 2.8, 4.9, 1.6), strict=True))
print(f"\nA new flower: {flower}")
for species, chance in zip(model.classes_, model.predict_proba(flower)[0], strict=True):
    print(f"  {species:<11} {chance:.1%}")
