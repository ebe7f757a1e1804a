apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-page
data:
  index.html: <h1>Open for business</h1>
---
apiVersion: example.com/v1
kind: Website
metadata:
  name: shop
spec:
  image: nginx:1.29
  page: shop-page
